/** One conversation over the API, with a reader and the people who vote. */
import { randomUUID } from "node:crypto";
import { EventSourceParserStream } from "eventsource-parser/stream";
import type { Message, Vote } from "../evidence.ts";
import { revoke, seeThrough } from "./changes.ts";
import { compose, type Plan } from "./plans.ts";
import type { Random } from "./random.ts";
import { clientOf, expire, insist, isPassing, type Person } from "./requests.ts";
import type { World } from "./world.ts";

const HOUR_MS = 3_600_000;

/** Follows a stream from replica to replica, and now and then hangs up by itself. */
function follow(world: World, random: Random, owner: Person, id: string, after: number) {
  const events = [];
  const seen = { name: `the stream of ${id}`, text: "" };
  const closing = new AbortController();
  let live = "";

  async function connect() {
    const response = await clientOf(world, owner).open("listEvents", {
      params: { id },
      headers: { "last-event-id": String(events.at(-1)?.seq ?? after) },
      signal: AbortSignal.any([closing.signal, world.signal]),
    });
    const stream = response.body
      .pipeThrough(new TextDecoderStream())
      .pipeThrough(new EventSourceParserStream());
    for await (const { data } of stream) {
      const event = JSON.parse(data);
      seen.text += data;
      if (event.seq) events.push(event);
      else live += event.text;
      if (random.below(12) === 0) return;
    }
  }

  const reading = (async () => {
    while (!closing.signal.aborted && !world.signal.aborted)
      await connect().catch(() => world.wait(500).catch(() => {}));
  })();

  return {
    events,
    async until(turnId: string, ...types: string[]) {
      for (;;) {
        const found = events.find((each) => each.turnId === turnId && types.includes(each.type));
        if (found) return found;
        await world.wait(50);
      }
    },
    async [Symbol.asyncDispose]() {
      closing.abort();
      await reading;
      world.record.streams.push({ ...seen, text: seen.text + live });
    },
  };
}

export async function chat(
  world: World,
  random: Random,
  [word, laterWord]: string[],
  plans: Plan[],
  expires: boolean,
) {
  const { people, record, traps } = world;
  const owner = random.pick([people.member, people.admin]);
  const { id } = await insist(world, owner, (api, signal) =>
    api.call("createConversation", { body: {}, signal }),
  );
  const params = { id };
  const revoking: Promise<void>[] = [];

  async function send(word: string, plan: Plan) {
    const { message, text } = compose(world, random, { word, channel: "api" }, plan);
    const body = { text, requestId: randomUUID() };
    const copies = Array.from({ length: traps.spring("message") ? 3 : 1 }, () =>
      insist(world, owner, (api, signal) => api.call("sendMessage", { params, body, signal })),
    );
    message.acknowledged = { turnIds: (await Promise.all(copies)).map(({ turnId }) => turnId) };
    return message;
  }

  function vote(
    { label, call }: Message,
    approval,
    voter: Person,
    decision: Vote["decision"],
    aheadMs?: number,
  ) {
    const isOwn = voter === owner && call.gate === "two" && decision === "approve";
    const mayDecide = voter !== people.member && !isOwn;
    return insist(world, voter, async (api, signal) => {
      // Chosen for each try, since a time that has long passed is refused.
      const runAt = aheadMs && Date.now() + aheadMs;
      const body = {
        ...{ decision, digest: approval.digest, reason: `Because of ${label}` },
        runAt: runAt && new Date(runAt).toISOString(),
      };
      const channel = "api";
      const sent = { label, voter: voter.name, mayDecide, decision, channel, status: 0 } as const;
      const attempt: Vote = { ...sent, runAt, sentAt: Date.now() };
      record.votes.push(attempt);
      try {
        await api.call("decide", { params: { id: approval.id }, body, signal });
        attempt.status = 200;
      } catch (error) {
        attempt.status = error.status ?? 0;
        if (isPassing(attempt.status)) throw error;
      }
    });
  }

  async function decide(message: Message, plan: Plan, approval) {
    const [first, second] = people.approvers;
    const cast = (voter: Person, decision: Vote["decision"], aheadMs?: number) =>
      vote(message, approval, voter, decision, aheadMs);
    if (plan.later) {
      await cast(first, "approve", plan.later === "revoked" ? HOUR_MS : 3000 + random.below(3000));
      if (plan.gate === "two") await cast(second, "approve");
      return;
    }
    if (traps.spring("vote")) {
      const racers = [first, first, second, second].map((voter) => cast(voter, "approve"));
      return Promise.all([...racers, cast(people.admin, "deny")]);
    }
    // The requester's own yes comes first where it must count for nothing.
    if (owner === people.member || plan.gate === "two") await cast(owner, "approve");
    if (plan.gate === "two") await cast(first, "approve");
    await world.wait(random.below(600));
    await cast(second, plan.denies ? "deny" : "approve");
  }

  async function attend(reader: ReturnType<typeof follow>, message: Message, plan: Plan) {
    const [turnId] = message.acknowledged.turnIds;
    async function stop() {
      await reader.until(turnId, plan.stopsAt, "turn.finished");
      const stopped = await insist(world, owner, (api, signal) =>
        api.call("cancelTurn", { params, body: { turnId }, signal }),
      );
      if (stopped.turnId) message.stop.at = Date.now();
    }
    const stopping = plan.stopsAt && stop();
    async function answer() {
      const { approval } = await reader.until(turnId, "approval.changed", "turn.finished");
      if (plan.stopsAt === "approval.changed") await stopping;
      if (approval) await decide(message, plan, approval);
    }
    await Promise.all([stopping, answer(), reader.until(turnId, "turn.finished")]);
    record.finishedTurns++;
    if (plan.later === "raced" || plan.later === "revoked") {
      const revoked = revoke(world, random, owner, reader.events, message, plan);
      revoked.catch(() => {});
      revoking.push(revoked);
    }
  }

  /** A command that lasts, for a fault that has to strike while one runs. */
  async function offerLongCommand(reader: ReturnType<typeof follow>) {
    const sent = Promise.withResolvers<Message>();
    if (!traps.spring("long command", { id, sent: sent.promise, events: reader.events })) return;
    const plan: Plan = { tool: "command", gate: "allowed", seconds: 10 };
    const message = await send(word, plan);
    sent.resolve(message);
    await attend(reader, message, plan);
  }

  const read = [];
  record.readers.push({ conversationId: id, events: read });
  {
    await using reader = follow(world, random, owner, id, 0);
    await offerLongCommand(reader);
    const attending = [];
    for (const plan of plans) {
      const isQueued = !plan.stopsAt && random.below(3) === 0;
      if (!isQueued) await Promise.all(attending);
      const attended = attend(reader, await send(word, plan), plan);
      attended.catch(() => {});
      attending.push(attended);
    }
    await Promise.all(attending);
    await Promise.all([...revoking, seeThrough(world, owner, id, reader.events)]);
    read.push(...reader.events);
  }
  if (!expires) return;

  await expire(world, id, word);
  record.revived.add(laterWord);
  const { erasedSeq } = await insist(world, owner, (api, signal) =>
    api.call("getConversation", { params, signal }),
  );
  // A late result may have come between the first reader's leaving and the erasure.
  for (let seq = read.length + 1; seq <= erasedSeq; seq++)
    read.push(record.events.get(`${id} ${seq}`));
  await using reader = follow(world, random, owner, id, erasedSeq);
  await attend(reader, await send(laterWord, {}), {});
  read.push(...reader.events);
}
