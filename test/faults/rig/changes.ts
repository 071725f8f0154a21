/** What people do about calls that sleep and changes that are guarded, going by what their stream shows. */
import { labelIn } from "../checks/stories.ts";
import type { Message } from "../evidence.ts";
import type { Plan } from "./plans.ts";
import type { Random } from "./random.ts";
import { attempt, type Person } from "./requests.ts";
import type { World } from "./world.ts";

/** What every run has to have seen. */
export const ENDINGS = ["woken", "revoked", "kept", "undone", "answered"];

/** Longer than a check's interval, so that a guard which did not wait for the answer would show. */
const PONDER_MS = 2500;

/** After the message's own turn has ended, by when its call sleeps if it ever will. */
export async function revoke(
  world: World,
  random: Random,
  owner: Person,
  events,
  message: Message,
  { later }: Plan,
) {
  const asleep = events.find(
    ({ type, input }) => type === "tool.sleeping" && labelIn(input) === message.label,
  );
  if (!asleep) return;
  if (later === "raced")
    await world.wait(Math.max(0, Date.parse(asleep.runAt) - Date.now() + random.below(1500) - 300));
  const [params, body] = [{ callId: asleep.callId }, { reason: `Because of ${message.label}` }];
  message.revocations = [];
  await attempt(
    world,
    owner,
    (api, signal) => api.call("revokeSleepingCall", { params, body, signal }),
    (status) => message.revocations.push(status),
  );
  if (message.revocations.includes(200)) world.record.endings.add("revoked");
}

/** Looks whether a guard's change or undo happened, and says so. */
async function answerUnknown(world: World, owner: Person, id: string, { callId, tool, input }) {
  const { record } = world;
  const message = record.messages.get(labelIn(input));
  if (!message.guard) return;
  await world.wait(PONDER_MS);
  await world.noteMarkers(id);
  const part = tool === "guarded_change" ? undefined : "undo";
  const happened = record.executions
    .values()
    .some((each) => each.label === message.label && each.part === part);
  message.answers = [...(message.answers ?? []), { part, happened, sentAt: Date.now() }];
  await attempt(world, owner, (api, signal) =>
    api.call("answerUnknownOutcome", { params: { callId }, body: { happened }, signal }),
  );
  if (!part) record.endings.add("answered");
}

/** Waits until nothing in the conversation sleeps or is guarded. */
export async function seeThrough(world: World, owner: Person, id: string, events) {
  const ofType = (...types: string[]) => events.filter(({ type }) => types.includes(type));
  const shareTurn = (type: string) => (event) =>
    ofType(type).some(({ turnId }) => turnId === event.turnId);
  const answered = new Set();
  while (
    !ofType("tool.sleeping", "tool.started", "guard.changed").every(shareTurn("turn.finished"))
  ) {
    const open = ofType("tool.finished").filter(
      ({ status, callId }) => status === "unknown" && !answered.has(callId),
    );
    for (const { callId } of open) answered.add(callId);
    await Promise.all([
      world.wait(100),
      ...open.map((each) => answerUnknown(world, owner, id, each)),
    ]);
  }

  const { endings, executions } = world.record;
  await world.noteMarkers(id);
  for (const { guard } of ofType("guard.changed")) endings.add(guard.status);
  const hasRun = ({ input }) => executions.values().some(({ label }) => label === labelIn(input));
  if (ofType("tool.sleeping").some(hasRun)) endings.add("woken");
}
