/** Two schedules that tick every minute, of which one is also run by hand, and a trigger. */
import type { Client } from "../../../core/api/client.ts";
import { command, type WireMessage } from "../../support/model-server.ts";
import type { Schedule } from "../evidence.ts";
import type { Random } from "./random.ts";
import { attempt, insist, isPassing, nextUrl, PATIENCE_MS } from "./requests.ts";
import type { World } from "./world.ts";

const PROMPT = "Make the rounds of";

let labels = 0;

export async function addSchedules(api: Client) {
  const taskOf = (name: string) => ({ name, prompt: `${PROMPT} ${name}.` });
  const noted = ({ id, prompt, slackChannel }): Schedule => ({
    ...{ id, prompt, postsInSlack: slackChannel !== null },
    ...{ alerts: [], presses: [] },
  });
  const minutely = async (name: string) =>
    noted(
      await api.call("createSchedule", {
        body: { ...taskOf(name), cron: "* * * * *", timeZone: "Europe/Berlin" },
      }),
    );
  const trigger = await api.call("createTrigger", {
    body: { ...taskOf("the pager"), slackChannel: "ops" },
  });
  return {
    ticking: await minutely("the clock"),
    pressed: await minutely("the button"),
    trigger: noted(trigger),
    secret: trigger.secret,
  };
}

/** The model's part in a run: one command, which lasts long enough for another run to overlap it. */
export function answerRun(messages: WireMessage[]) {
  if (!messages[1].content.includes(PROMPT)) return undefined;
  const known = JSON.stringify(messages.slice(1)).match(/(alert|round)\d+/)?.[0];
  if (messages.at(-1).role === "tool") return `Done with ${known} now.`;
  const number = ++labels;
  return { calls: [command(`mktemp ${known ?? `round${number}`}.XXXXXX; sleep 0.5${number}`)] };
}

async function until(world: World, { id }: Schedule, condition: string) {
  const query = `select from runs where schedule_id = $1 having ${condition}`;
  while ((await world.cluster.sql(query, [id])).length === 0) await world.wait(1000);
}

const IS_IDLE = "count(*) filter (where status in ('waiting', 'running')) = 0";

/** Each way in which a repeat is known. Only the plain text stays the same from copy to copy. */
const SHAPES = [
  (label: string) => ({ body: `Disk full: ${label}` }),
  (label: string, copy: number) => ({
    body: `Disk ${copy}% full: ${label}`,
    headers: { "idempotency-key": label },
  }),
  (label: string, copy: number) => ({
    body: JSON.stringify({
      alerts: [{ fingerprint: label, status: "firing", startsAt: "2027-01-01", value: copy }],
    }),
  }),
];

/** Three alerts at once, each delivered up to three times at once, and again after it has run. */
export async function sendAlerts(world: World, random: Random) {
  const { trigger, secret } = world.schedules;
  const senders = SHAPES.map((shape) => {
    const label = `alert${++labels}`;
    return async () => {
      for (;;) {
        const { body, headers } = shape(label, trigger.alerts.length);
        const delivery = { label, status: 0 };
        trigger.alerts.push(delivery);
        await fetch(`${nextUrl(world)}/api/triggers/${trigger.id}/alerts`, {
          ...{ method: "POST", body, headers: { authorization: `Bearer ${secret}`, ...headers } },
          signal: AbortSignal.timeout(PATIENCE_MS),
        })
          .then((response) => {
            delivery.status = response.status;
            return response.arrayBuffer();
          })
          .catch(() => {});
        if (!isPassing(delivery.status)) return;
        await world.wait(1000);
      }
    };
  });
  const copies = senders.flatMap((send) => Array(1 + random.below(3)).fill(send));
  await Promise.all(random.shuffle(copies).map((send) => send()));
  await until(world, trigger, IS_IDLE);
  await Promise.all(senders.map((send) => send()));
}

/** Presses twice at once, until Rove says that a run has begun. */
export async function pressRunNow(world: World, random: Random) {
  const { pressed } = world.schedules;
  const params = { id: pressed.id };
  const press = () =>
    attempt(
      world,
      world.people.admin,
      (api, signal) => api.call("runSchedule", { params, signal }),
      (status, begun) => pressed.presses.push({ status, conversationId: begun?.conversationId }),
    );
  const before = pressed.presses.length;
  do {
    await world.wait(random.below(2000));
    await Promise.all([press(), press()]);
    await until(world, pressed, IS_IDLE);
  } while (!pressed.presses.slice(before).some(({ status }) => status === 200));
}

/** Ends the ticking, once the clock has begun a run at all. */
export async function pauseAfterTick(world: World) {
  const { ticking, pressed } = world.schedules;
  const pause = ({ id }: Schedule) =>
    insist(world, world.people.admin, (api, signal) =>
      api.call("pauseSchedule", { params: { id }, signal }),
    );
  await pause(pressed);
  await until(world, ticking, "count(started_at) > 0");
  await pause(ticking);
}
