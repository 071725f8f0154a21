import { setMaxListeners } from "node:events";
import { mkdtemp, realpath, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { removeFolder } from "../../support/remove-folder.ts";
import { DIST } from "../../support/rove.ts";
import { countWork, findViolations } from "../checker.ts";
import { ENDINGS } from "./changes.ts";
import { chat } from "./chat.ts";
import { FAULTS, type FaultKind } from "./faults.ts";
import { gather } from "./gather.ts";
import { PLANS, SLACK_PLANS } from "./plans.ts";
import { propose } from "./proposals.ts";
import { type Random, randomFor } from "./random.ts";
import { pauseAfterTick, pressRunNow, sendAlerts } from "./schedules.ts";
import { thread } from "./thread.ts";
import { startWorld, type World } from "./world.ts";

export type Options = {
  seed: number;
  /** At least this many. The load goes on until the last fault has struck. */
  turns: number;
  faults: number;
  /** How many conversations go on at once. */
  conversations: number;
  kinds?: FaultKind[];
  dist?: string;
  /** Asks only for plain replies, and for what a fault needs. */
  isPlain?: boolean;
};

/** When no turn has finished for this long, the run ends and what is open counts as stuck. */
const STALL_MS = 180_000;
const TURNS_EACH = 4;

const say = (line: string) => process.stdout.write(`${line}\n`);

/** Deals from a deck that is shuffled whenever it runs out, so that even a short run meets every card. */
function dealer<T>(seed: number, purpose: string, cards: T[]) {
  const random = randomFor(seed, purpose);
  const deck: T[] = [];
  return () => {
    if (deck.length === 0) deck.push(...random.shuffle(cards));
    return deck.pop();
  };
}

/** Faults are spread over the turns, and none waits for another to end. */
async function strike(world: World, options: Options, onStruck: (kind: FaultKind) => void) {
  const { seed, turns, faults, kinds = Object.keys(FAULTS) as FaultKind[] } = options;
  const nextKind = dealer(seed, "faults", kinds);
  const striking = [];
  for (let number = 1; number <= faults; number++) {
    const random = randomFor(seed, `fault ${number}`);
    const due = ((number - random.below(100) / 100) * turns) / (faults + 1);
    while (world.record.finishedTurns < due) await world.wait(100);
    const kind = nextKind();
    say(`Fault ${number} at turn ${world.record.finishedTurns}: ${kind}`);
    const struck = FAULTS[kind](world, random).then(() => onStruck(kind));
    struck.catch(() => {});
    striking.push(struck);
  }
  await Promise.all(striking);
}

function converse(
  world: World,
  { seed, conversations, isPlain }: Options,
  isEnough: () => boolean,
) {
  const nextPlan = dealer(seed, "plans", isPlain ? [{}] : PLANS);
  const nextSlackPlan = dealer(seed, "Slack plans", isPlain ? [{}] : SLACK_PLANS);
  let begun = 0;
  return Array.from({ length: conversations }, async () => {
    while (!isEnough()) {
      const number = begun++;
      const inSlack = number % 5 === 1;
      const plans = Array.from({ length: TURNS_EACH }, inSlack ? nextSlackPlan : nextPlan);
      const words = [`mark${2 * number}x`, `mark${2 * number + 1}x`];
      const random = randomFor(seed, `conversation ${number}`);
      await (inSlack ? thread : chat)(world, random, words, plans, number % 6 === 0);
    }
  });
}

/** Alerts, runs and proposals come at the start, and again after every so many turns. */
function workBeside(world: World, { seed }: Options, isEnough: () => boolean) {
  async function every(turns: number, act: (world: World, random: Random) => Promise<void>) {
    for (let round = 1; !isEnough(); round++) {
      await act(world, randomFor(seed, `${act.name} ${round}`));
      while (world.record.finishedTurns < round * turns && !isEnough()) await world.wait(100);
    }
  }
  return [
    every(60, sendAlerts),
    every(40, pressRunNow).then(() => pauseAfterTick(world)),
    every(250, propose),
  ];
}

export async function runFaults(options: Options) {
  const { seed, turns, faults, dist = DIST } = options;
  say(`Seed ${seed}: ${turns} turns, ${faults} faults`);
  await using undo = new AsyncDisposableStack();
  const root = await realpath(await mkdtemp(join(tmpdir(), "rove-faults-")));
  undo.defer(() => removeFolder(root));
  const over = new AbortController();
  setMaxListeners(0, over.signal);
  const world = await startWorld(root, undo, dist, over.signal);
  const { record } = world;
  undo.defer(() => over.abort());

  const started = performance.now();
  let moved = { turns: 0, at: started };
  const watchdog = setInterval(() => {
    const at = performance.now();
    if (record.finishedTurns > moved.turns) moved = { turns: record.finishedTurns, at };
    if (at - moved.at > STALL_MS) over.abort();
  }, 1000);
  undo.defer(() => clearInterval(watchdog));

  const struck: FaultKind[] = [];
  // A fault can spoil any one plan, so the load goes on for an ending that is missing, within reason.
  const hasVariety = () =>
    options.isPlain ||
    ENDINGS.every((ending) => record.endings.has(ending)) ||
    record.messages.size >= turns + 300;
  const isEnough = () => record.messages.size >= turns && struck.length === faults && hasVariety();
  const stalled = new Promise((resolve) => over.signal.addEventListener("abort", resolve));
  const work = [
    strike(world, options, (kind) => struck.push(kind)),
    ...converse(world, options, isEnough),
    ...(options.isPlain ? [] : workBeside(world, options, isEnough)),
  ];
  await Promise.race([stalled, Promise.all(work)]);

  const evidence = await gather(world);
  const result = {
    seconds: Math.round((performance.now() - started) / 1000),
    faults: Object.fromEntries(
      [...Map.groupBy(struck.sort(), (kind) => kind)].map(([kind, all]) => [kind, all.length]),
    ),
    work: countWork(evidence),
    violations: [...findViolations(evidence), ...world.model.violations],
  };
  say(`Seed ${seed}: ${JSON.stringify(result, null, 2)}`);
  if (result.violations.length > 0 && dist === DIST) {
    const file = `${root}.json`;
    await writeFile(file, JSON.stringify(evidence));
    say(`The evidence, with every log, is in ${file}`);
  }
  return { ...result, struck: struck.length };
}
