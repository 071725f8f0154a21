import { z } from "zod";
import type { Action } from "../../core/calls.ts";
import { Refusal } from "../../core/errors.ts";
import type { JsonObject } from "../../core/json.ts";
import { describeTime, MAX_PROMPT_LENGTH, Task, Timing } from "../../core/schedules.ts";
import { checkTiming, describeTiming, nextTimes } from "../../core/timing.ts";
import { readCaller } from "../../db/proposals/change.ts";
import { addSchedule } from "../../db/schedules/change.ts";
import { chooseChannel, listOpenChannels } from "../../db/schedules/channels.ts";
import type { Basics } from "../services.ts";
import { InvalidInput, inputSchemaOf, parseInput, type Tool } from "../tools/tool.ts";
import { meetChannels } from "./slack.ts";

const NAME = "create_schedule";

const Input = z.strictObject({ ...Task.shape, ...Timing.shape });

/** Without the name's pattern, whose Unicode classes some providers refuse. */
const Offered = Input.extend({
  name: z.string().max(100),
  prompt: z.string().max(MAX_PROMPT_LENGTH).describe("What one run does, without the times"),
  slackChannel: z
    .string()
    .optional()
    .describe("The Slack channel that gets each answer, if one was asked for"),
});

function describeRuns(timing: Timing): string {
  const next = nextTimes(timing, new Date(), 3).map((time) => describeTime(time, timing.timeZone));
  return `${describeTiming(timing)}. The first runs: ${next.join("; ")}.`;
}

export function createScheduleTool(basics: Basics): Tool {
  const { db, keys, workflows, settings } = basics;

  async function describe(given: JsonObject): Promise<Action> {
    const { slackChannel, ...fields } = parseInput(Input, given);
    const timing = checkTiming(fields);
    if (slackChannel) await meetChannels(basics);
    const channel = slackChannel
      ? chooseChannel(await listOpenChannels(db), slackChannel)
      : undefined;
    const input = { ...fields, ...timing, ...(slackChannel && { slackChannel }) };
    // Who asks is not known here, and an ID must not tell them a private channel's name.
    const place = channel?.isPublic ? `#${channel.name}` : `the private channel ${slackChannel}`;
    const posted = channel ? ` Each answer is posted in ${place} in Slack.` : "";
    return {
      tool: NAME,
      input,
      // The name may come to mean another channel.
      revision: channel?.id ?? "",
      summary: `Runs this prompt with the requester's permissions, until it is paused: ${describeRuns(timing)}${posted}`,
      subject: { tool: NAME, input, needsPerson: true },
    };
  }

  return {
    spec: {
      name: NAME,
      description:
        "Runs a prompt at recurring times as the person who asked, once that is approved. Each run is a new conversation that knows nothing of this one. Ask for the time zone unless you know it.",
      inputSchema: inputSchemaOf(Offered),
    },

    prepare: (given) =>
      describe(given).catch((error: unknown) => {
        throw error instanceof Refusal ? new InvalidInput(error.message) : error;
      }),

    async run({ input, revision }, { id: callId }) {
      const fields = { ...parseInput(Input, input), slackChannel: revision };
      try {
        const id = await addSchedule(db, keys, await readCaller(db, callId), fields, fields);
        await workflows.wakeJob({ kind: "run", id });
        const output = `The schedule is made. ${describeRuns(fields)} Its page is ${settings.ROVE_URL}/schedules/${id}`;
        return { status: "succeeded", output };
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        return { status: "failed", output: `No schedule was made. ${error.message}` };
      }
    },
  };
}
