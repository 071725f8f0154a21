import { describeLoss, MAX_PROMPT_LENGTH, type Task, type Timing } from "../../core/schedules.ts";
import { confirmLoss } from "../confirm.ts";
import { connect } from "../connect.ts";
import { CommandError } from "../errors.ts";
import { readText } from "../files.ts";
import type { Json, Yes } from "../options.ts";
import { done, stdout } from "../terminal/screen.ts";
import type { Fields } from "./schedules-menu.ts";
import { describe, find } from "./schedules-show.ts";

async function readFields(fields: Fields): Promise<Partial<Task & Timing>> {
  const { name, cron, timeZone, slack, promptFile } = fields;
  if (promptFile !== undefined && fields.prompt !== undefined)
    throw new CommandError("Give --prompt or --prompt-file, not both.");
  const prompt =
    promptFile === undefined
      ? fields.prompt
      : (await readText(promptFile, 2 * MAX_PROMPT_LENGTH)).replace(/\r\n?/g, "\n");
  return { name, prompt, cron, timeZone, slackChannel: slack === false ? null : slack };
}

function showSecret(secret: string): void {
  stdout.line();
  stdout.line(["dim", "Send this secret as a bearer token. It is shown only now."]);
  stdout.line(secret);
}

export async function create(
  name: string,
  options: Fields & Json & { trigger?: boolean },
): Promise<void> {
  const { prompt, cron, timeZone, slackChannel } = await readFields(options);
  if (prompt === undefined)
    throw new CommandError("Say what each run is to do, with --prompt or --prompt-file.");
  if (options.trigger ? (cron ?? timeZone) !== undefined : cron === undefined)
    throw new CommandError(
      'Give either the times, as in --cron "0 8 * * 1-5", or --trigger to run on alerts.',
    );
  const server = await connect();
  const task = { name, prompt, slackChannel };
  const made =
    cron === undefined
      ? await server.call("createTrigger", { body: task })
      : await server.call("createSchedule", {
          body: {
            ...task,
            cron,
            timeZone: timeZone ?? new Intl.DateTimeFormat().resolvedOptions().timeZone,
          },
        });
  if (options.json) return stdout.json(made);
  describe(made);
  if ("secret" in made) showSecret(String(made.secret));
}

export async function edit(given: string, fields: Fields): Promise<void> {
  const body = await readFields(fields);
  if (Object.values(body).every((value) => value === undefined))
    throw new CommandError("Say what to change; see `rove schedules edit --help`.");
  const { server, schedule } = await find(given);
  describe(await server.call("editSchedule", { params: { id: schedule.id }, body }));
}

export async function run(given: string): Promise<void> {
  const { server, schedule } = await find(given);
  const { conversationId } = await server.call("runSchedule", { params: { id: schedule.id } });
  done(`It has begun: ${server.origin}/c/${conversationId}`);
}

export async function pause(given: string): Promise<void> {
  const { server, schedule } = await find(given);
  describe(await server.call("pauseSchedule", { params: { id: schedule.id } }));
}

export async function resume(given: string): Promise<void> {
  const { server, schedule } = await find(given);
  describe(await server.call("resumeSchedule", { params: { id: schedule.id } }));
}

export async function replaceSecret(given: string, options: Yes): Promise<void> {
  const { server, schedule } = await find(given);
  await confirmLoss(
    options,
    `The present secret of ${schedule.name} stops working at once.`,
    "Replace it?",
  );
  showSecret((await server.call("replaceTriggerSecret", { params: { id: schedule.id } })).secret);
}

export async function remove(given: string, options: Yes): Promise<void> {
  const { server, schedule } = await find(given);
  await confirmLoss(options, describeLoss(schedule), `Delete ${schedule.name}?`);
  await server.call("deleteSchedule", { params: { id: schedule.id } });
  done(`Deleted ${schedule.name}.`);
}
