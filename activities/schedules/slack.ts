import { setTimeout as sleep } from "node:timers/promises";
import { mask } from "../../core/masking.ts";
import { SLACK } from "../../core/slack.ts";
import { listUnnamedChannels } from "../../db/schedules/channels.ts";
import { listEndedRuns, recordEnd } from "../../db/schedules/runs.ts";
import { readSecrets } from "../../db/secrets.ts";
import { openSlack } from "../channels/slack/index.ts";
import type { Basics } from "../services.ts";

/** Slack answers about 50 such questions a minute, and a person is waiting. */
const ASKED_AT_ONCE = 25;
const PATIENCE_MS = 3000;

export async function meetChannels(basics: Basics): Promise<void> {
  const places = await listUnnamedChannels(basics.db, ASKED_AT_ONCE);
  const slack = places.length > 0 ? await openSlack(basics, SLACK) : undefined;
  const asking = Promise.allSettled(places.map((place) => slack?.refresh?.(place)));
  await Promise.race([asking, sleep(PATIENCE_MS, undefined, { ref: false })]);
}

export async function reportEndedRuns({ db, keys, workflows }: Basics, id: string): Promise<void> {
  for (const run of await listEndedRuns(db, id)) {
    // A secret may have been saved since the text that holds it.
    const answer = mask(run.answer ?? "", await readSecrets(db, keys));
    const hasPosts = await recordEnd(db, id, run, async (schedule, channel) =>
      (await import("../channels/slack/run-report.ts")).planReport(channel, schedule, {
        ...run,
        answer,
      }),
    );
    if (hasPosts) await workflows.wakeJob({ kind: "delivery", id: run.conversationId });
  }
}
