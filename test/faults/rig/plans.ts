/** What people ask for, and how they then behave. */
import type { Gate, Message } from "../evidence.ts";
import type { Random } from "./random.ts";
import type { World } from "./world.ts";

export type Plan = {
  tool?: "command" | "secret" | "mcp";
  gate?: Gate;
  denies?: boolean;
  /** The event at which Stop is pressed. */
  stopsAt?: "message.added" | "approval.changed" | "tool.started";
  /** How long its command goes on after it has made its marker. */
  seconds?: number;
  /** It is approved for a few seconds ahead, and perhaps revoked: about then, or long before a later time. */
  later?: "kept" | "raced" | "revoked";
  /** The call is the change of a guarded change, whose check does this. */
  check?: "passes" | "fails";
  /** The MCP server hangs up, before or after the call has taken effect. */
  hangsUp?: "before" | "after";
};

export const SLACK_PLANS: Plan[] = [
  {},
  { tool: "command", gate: "one" },
  { tool: "secret", gate: "allowed" },
  { tool: "mcp", gate: "one" },
  { tool: "command", gate: "one", denies: true },
];

export const PLANS: Plan[] = [
  ...SLACK_PLANS,
  ...[{}, {}, {}, {}, {}],
  { tool: "command", gate: "allowed" },
  { tool: "command", gate: "allowed", seconds: 2 },
  { tool: "command", gate: "two" },
  { tool: "command", gate: "two", denies: true },
  { tool: "command", gate: "forbidden" },
  { tool: "mcp", gate: "allowed" },
  { tool: "mcp", gate: "two" },
  { stopsAt: "message.added" },
  { tool: "command", gate: "one", stopsAt: "approval.changed" },
  { tool: "command", gate: "allowed", seconds: 3, stopsAt: "tool.started" },
  { tool: "command", gate: "one", later: "kept" },
  { tool: "mcp", gate: "two", later: "kept" },
  { tool: "command", gate: "one", later: "raced" },
  { tool: "command", gate: "one", later: "revoked" },
  { tool: "command", gate: "allowed", check: "passes" },
  { tool: "command", gate: "two", check: "fails" },
  { tool: "command", gate: "one", check: "fails", later: "kept" },
  { tool: "mcp", gate: "one", check: "fails", hangsUp: "before" },
  { tool: "mcp", gate: "allowed", check: "fails", hangsUp: "after" },
];

const PERIOD_SECONDS = 2;

/** The command that brings a line under each rule of the run's policy. No rule covers `true`. */
const GATE_COMMANDS = { allowed: [], one: ["true"], two: ["pwd"], forbidden: ["false"] };

function inputOf(world: World, random: Random, label: string, { tool, gate, seconds }: Plan) {
  if (tool === "mcp") return { text: label };
  // No two lines share a command, which after an unknown outcome would make the later one ask.
  const sleep = (whole = 0) => `sleep ${whole}.1${world.record.messages.size}`;
  const secret = random.pick(world.secrets);
  const inTwoPieces = [
    `printf %s '${label} ${secret.slice(0, 7)}'`,
    sleep(),
    `printf %s '${secret.slice(7)} ${label}'`,
  ];
  const commands = [
    // Every execution leaves a file of its own.
    `mktemp ${label}.XXXXXX`,
    ...GATE_COMMANDS[gate],
    ...(tool === "secret" ? inTwoPieces : []),
    ...(seconds ? [sleep(seconds)] : []),
  ];
  return { command: commands.join("; ") };
}

function guard(world: World, label: string, { tool, gate, check }: Plan, input: object) {
  const shell = (command: string) => ({ tool: "run_command", input: { command } });
  // There is no such folder.
  const failure = check === "fails" ? `; mktemp ${label}/absent.XXXXXX` : "";
  return {
    change: { tool: tool === "mcp" ? `desk/${gate}` : "run_command", input },
    check: shell(`mktemp ${label}.check.XXXXXX${failure}`),
    undo: shell(`mktemp ${label}.undo.XXXXXX; sleep 0.2${world.record.messages.size}`),
    ...{ periodSeconds: PERIOD_SECONDS, intervalSeconds: 1 },
  };
}

/** Puts a message on the record, before it is sent. */
export function compose(
  world: World,
  random: Random,
  { word, channel }: Pick<Message, "word" | "channel">,
  plan: Plan,
) {
  const label = `${word}${world.record.messages.size}`;
  const call = plan.tool && { gate: plan.gate, input: inputOf(world, random, label, plan) };
  const message: Message = { label, word, channel, call };
  if (plan.stopsAt) message.stop = {};
  if (plan.check) {
    call.input = guard(world, label, plan, call.input);
    message.guard = { checkFails: plan.check === "fails", periodMs: PERIOD_SECONDS * 1000 };
  }
  if (plan.hangsUp) world.record.hangUps.set(label, plan.hangsUp);
  world.record.messages.set(label, message);
  return { message, text: `Please do ${label}` };
}
