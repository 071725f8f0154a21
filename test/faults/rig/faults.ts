/** Each fault resolves once it has struck and whatever it took down is back. */
import type { Replica } from "./cluster.ts";
import type { Random } from "./random.ts";
import type { World } from "./world.ts";

/** The worker on which a command has just made its marker and is still running. */
async function busyWorker(world: World): Promise<Replica> {
  for (;;) {
    const { id, sent, events } = await world.traps.set("long command");
    const { label } = await sent;
    while (!events.some(({ type }) => type === "tool.finished" || type === "turn.finished")) {
      const worker = await world.noteMarkers(id, label);
      if (worker) return worker;
      await world.wait(200);
    }
  }
}

async function loseSlackAnswer({ slack, wait }: World, random: Random) {
  const lost = () => slack.calls.filter(({ error }) => error === "drop").length;
  const before = lost();
  slack.fail("chat.postMessage", "drop", { after: random.below(4) > 0 });
  while (lost() === before) await wait(500);
}

/** From less than any claim lasts to more than Postgres lets a transaction idle. */
const pauseMs = (random: Random) => random.pick([3000, 14_000, 22_000, 35_000]);

export const FAULTS = {
  "API killed": ({ cluster }, random) => random.pick(cluster.apis).kill(),
  "worker killed": ({ cluster }, random) => random.pick(cluster.workers).kill(),
  "worker killed during a command": async (world) => (await busyWorker(world)).kill(),
  "worker paused during a command": async (world, random) =>
    (await busyWorker(world)).pause(pauseMs(random)),
  "API or worker paused": ({ cluster }, random) =>
    random.pick(cluster.replicas).pause(pauseMs(random)),
  "Postgres killed": ({ cluster }) => cluster.postgres.kill(),
  "Temporal killed": ({ cluster }) => cluster.temporal.kill(),
  "Temporal's database deleted": ({ cluster }) => cluster.temporal.kill({ andDelete: true }),
  "Postgres connections cut at a commit": ({ cluster }) => cluster.toPostgres.cutAfter(/commit\0/),
  "Temporal connections cut": async ({ cluster }) => cluster.toTemporal.cut(),
  "client connections cut before an answer": ({ cluster }, random) =>
    random.pick(cluster.toApis).cutAfter(/^POST \S+(messages|decision|events|interactivity) /),
  "Slack's answer lost": loseSlackAnswer,
  "MCP server's answer lost": ({ traps }) => traps.set("MCP answer"),
  "events duplicated": ({ traps }) => Promise.all([traps.set("message"), traps.set("Slack event")]),
  "approvers racing": ({ traps }) => traps.set("vote"),
  "model error": ({ traps }, random) =>
    traps.set(`model ${random.pick(["overloaded", "refused", "cut off"])}`),
} satisfies Record<string, (world: World, random: Random) => Promise<unknown>>;

export type FaultKind = keyof typeof FAULTS;
