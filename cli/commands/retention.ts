import { setTimeout as sleep } from "node:timers/promises";
import {
  Days,
  describeForecast,
  describePeriods,
  describeSweep,
  describeSweepNow,
  type Sweep,
} from "../../core/retention.ts";
import { excerpt, plural } from "../../core/text.ts";
import { confirmLoss } from "../confirm.ts";
import { connect } from "../connect.ts";
import { CommandError } from "../errors.ts";
import { readPages } from "../lists.ts";
import type { Json, Yes } from "../options.ts";
import { checked } from "../options.ts";
import { done, stderr, stdout } from "../terminal/screen.ts";
import { spin } from "../terminal/spinner.ts";
import { type Row, table } from "../terminal/table.ts";
import { clock } from "../terminal/time.ts";
import { paragraph } from "../terminal/wrap.ts";
import type { TriedDays } from "./retention-menu.ts";

const STATES = { due: "", held: "held", busy: "busy" };
const POLL_MS = 500;
const SHOWN = 50;

export async function showStatus({ json }: Json): Promise<void> {
  const server = await connect();
  const [periods, next, sweeps, holds] = await Promise.all([
    server.call("getRetention"),
    server.call("previewSweep"),
    server.call("listSweeps", { query: { limit: 5 } }),
    server.call("listHolds"),
  ]);
  if (json) return stdout.json({ ...periods, next, sweeps: sweeps.items, holds: holds.items });
  paragraph(stdout, "bold", describePeriods(periods));
  if (holds.items.length > 0)
    stdout.line(`${plural(holds.items.length, "legal hold")}; see \`rove retention holds\`.`);
  stdout.line();
  stdout.line(["dim", `${clock(next.at)}, daily`]);
  paragraph(stdout, [], describeForecast(next));
  for (const each of sweeps.items) {
    stdout.line();
    const cause = each.startedBy ? `run by ${each.startedBy}` : "daily";
    stdout.line(["dim", `${clock(each.startedAt)}, ${cause}`]);
    paragraph(stdout, each.failed > 0 ? "red" : [], describeSweep(each));
  }
}

export async function setPeriods({ days, publicDays, yes }: TriedDays & Yes): Promise<void> {
  if (days === undefined && publicDays === undefined)
    throw new CommandError("Give --days, --public-days or both.");
  const server = await connect();
  const saved = await server.call("getRetention");
  const read = (option: string, text: string | undefined, otherwise: number): number =>
    text === undefined ? otherwise : checked(option, Days, /^\d+$/.test(text) && Number(text));
  const body = {
    privateDays: read("--days", days, saved.privateDays),
    publicDays: read("--public-days", publicDays, saved.publicDays),
  };
  if (body.privateDays < saved.privateDays || body.publicDays < saved.publicDays) {
    const next = await server.call("previewSweep", { query: body });
    await confirmLoss({ yes }, `This shortens retention. ${describeForecast(next)}`, "Save it?");
  }
  done(describePeriods(await server.call("setRetention", { body })));
}

export async function preview({ all, json }: Json & { all?: boolean }): Promise<void> {
  const server = await connect();
  const next = await server.call("previewSweep");
  const found = await readPages(
    (query) => server.call("listExpiring", { query }),
    all ? undefined : SHOWN + 1,
  );
  const items = all ? found : found.slice(0, SHOWN);
  if (json) return stdout.json({ ...next, items });
  paragraph(stdout, [], `${describeForecast(next)} It runs at ${clock(next.at)}.`);
  if (items.length === 0) return;
  const rows = items.map(
    ({ id, place, lastActivityAt, expiresAt, state }): Row => [
      state === "due" ? [] : "yellow",
      [id, excerpt(place, 28), clock(lastActivityAt), clock(expiresAt), STATES[state]],
    ],
  );
  stdout.line();
  table(stdout, [["dim", ["Conversation", "Whose", "Last activity", "Expiry", ""]], ...rows]);
  if (found.length > items.length) stdout.line(["dim", "There are more; --all lists them."]);
}

export async function sweep(options: Yes): Promise<void> {
  const server = await connect();
  await confirmLoss(options, describeSweepNow(await server.call("previewSweep")), "Run it?");
  const finish = async (begun: Sweep): Promise<Sweep> => {
    let latest = begun;
    using _spinner = spin(stderr, () => describeSweep(latest));
    const query = { limit: 1, cursor: String(Number(begun.id) + 1) };
    while (!latest.finishedAt) {
      await sleep(POLL_MS);
      latest = (await server.call("listSweeps", { query })).items[0] ?? latest;
    }
    return latest;
  };
  const result = await finish(await server.call("startSweep"));
  if (result.failed > 0) throw new CommandError(describeSweep(result));
  done(describeSweep(result));
}
