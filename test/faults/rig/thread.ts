/** One conversation in a Slack thread, with the people who press its cards' buttons. */
import { buttonsOf, type SlackMessage, textOf } from "../../support/slack.ts";
import type { Vote } from "../evidence.ts";
import { compose, type Plan } from "./plans.ts";
import type { Random } from "./random.ts";
import { expire, nextUrl } from "./requests.ts";
import type { World } from "./world.ts";

export async function thread(
  world: World,
  random: Random,
  [word]: string[],
  plans: Plan[],
  expires: boolean,
) {
  const { slack, cluster, record, traps } = world;
  let parent: string | undefined;

  async function deliver(event, eventId: string) {
    for (let retry = 0; ; retry++) {
      const url = `${nextUrl(world)}/api/slack/events`;
      const sending = { url, retry, envelope: { event_id: eventId } };
      if ((await slack.sendEvent(event, sending)) === 200) return;
      await world.wait(1000);
    }
  }

  async function press(
    label: string,
    card: SlackMessage,
    name: string,
    decision: Vote["decision"],
  ) {
    for (;;) {
      const attempt: Vote = {
        ...{ label, voter: `${name} (Slack)`, mayDecide: name !== "Asker", decision },
        ...{ channel: "slack", sentAt: Date.now(), status: 0 },
      };
      record.votes.push(attempt);
      attempt.status = await slack.click(card, `rove_${decision}`, {
        user: `U_${name.toUpperCase()}`,
        url: `${nextUrl(world)}/api/slack/interactivity`,
      });
      if (attempt.status === 200) return;
      await world.wait(1000);
    }
  }

  async function decide(label: string, card: SlackMessage, { denies }: Plan) {
    if (traps.spring("vote")) {
      return Promise.all([
        press(label, card, "First", "approve"),
        press(label, card, "First", "approve"),
        press(label, card, "Second", "deny"),
      ]);
    }
    await press(label, card, "Asker", "approve");
    await press(label, card, "First", denies ? "deny" : "approve");
  }

  const endings = () =>
    cluster.sql(
      `select conversation_id as id from events join threads using (conversation_id)
       where thread = $1 and data ->> 'type' = 'turn.finished'`,
      [parent],
    );

  for (const [index, plan] of plans.entries()) {
    const { message, text } = compose(world, random, { word, channel: "slack" }, plan);
    const { label } = message;
    const said = slack.addMessage({
      ...{ channel: "C_OPS", user: "U_ASKER", thread: parent },
      text: `<@${slack.botUserId}> ${text}`,
    });
    parent ??= said.ts;
    // Slack tells of a mention twice, under two ids.
    const events = [{ type: "app_mention" }, { channel_type: "group" }];
    const deliverAll = () =>
      Promise.all(
        events.map((fields, kind) =>
          deliver(
            { ...said, event_ts: said.ts, ...fields },
            `Ev${kind}${said.ts.replace(".", "")}`,
          ),
        ),
      );
    const isDuplicated = traps.spring("Slack event");
    await Promise.all([deliverAll(), isDuplicated && deliverAll()]);
    message.acknowledged = { turnIds: [] };

    let card: SlackMessage | undefined;
    while ((await endings()).length <= index) {
      await world.wait(750);
      if (card) continue;
      const isCard = (post: SlackMessage) =>
        textOf(post).includes(label) && buttonsOf(post).some(({ label }) => label === "Approve");
      card = structuredClone(slack.thread("C_OPS", parent).find(isCard));
      if (card) await decide(label, card, plan);
    }
    if (isDuplicated) await deliverAll();
    record.finishedTurns++;
  }
  if (expires) await expire(world, (await endings())[0].id, word);
}
