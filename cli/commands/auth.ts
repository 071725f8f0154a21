import type { Output } from "../../core/api/client.ts";
import {
  abilitiesOf,
  endpointOf,
  MODEL_KINDS,
  ModelInput,
  type ModelProfile,
  type Prices,
} from "../../core/models.ts";
import { plural } from "../../core/text.ts";
import { dollars, reachedLimit } from "../../core/usage.ts";
import { confirm } from "../confirm.ts";
import { connect } from "../connect.ts";
import { CommandError } from "../errors.ts";
import type { Json, Yes } from "../options.ts";
import {
  defaultMarks,
  defaultProfile,
  describeProfile,
  findProfile,
  type Profiles,
  requireAdmin,
  testConnection,
  whyNoDefault,
} from "../profiles.ts";
import { done, stdout } from "../terminal/screen.ts";
import { type Row, table } from "../terminal/table.ts";
import { paragraph } from "../terminal/wrap.ts";

export type UseOptions = { company?: boolean; clear?: boolean };

const PICKER = "`rove auth use NAME`";

export async function listProfiles({ json }: Json): Promise<void> {
  const profiles = await (await connect()).call("listModels");
  if (json) return stdout.json(profiles);
  const rows = profiles.items.map(
    (each): Row => [
      [],
      [each.name, each.kind, each.model, defaultMarks(each, profiles).join(", ")],
    ],
  );
  if (rows.length > 0) table(stdout, [["dim", ["Name", "Kind", "Model", ""]], ...rows]);
  if (!defaultProfile(profiles)) showDefault(profiles);
}

export async function useProfile(
  name: string | undefined,
  { company, clear = false }: UseOptions,
): Promise<void> {
  if (clear === (name !== undefined))
    throw new CommandError(
      "Give either a profile's name, or --clear to follow the company's default.",
    );
  const server = await connect();
  const profile =
    name === undefined ? undefined : findProfile(await server.call("listModels"), name);
  if (profile && company) {
    await requireAdmin(server, "set the company's default");
    // The environment's profile is the only one, and so the default already.
    if (profile.source === "saved")
      await server.call("setDefaultModel", { params: { name: profile.name } });
    done(`${profile.name} is the company's default.`);
  } else {
    await server.call("setOwnModel", { body: { model: profile?.name ?? null } });
  }
  showDefault(await server.call("listModels"));
}

export async function showStatus(name: string | undefined): Promise<void> {
  const server = await connect();
  const [profiles, person, standing] = await Promise.all([
    server.call("listModels"),
    server.call("getMe"),
    server.call("getMyBudget"),
  ]);
  const profile = name === undefined ? defaultProfile(profiles) : findProfile(profiles, name);
  if (!profile) throw new CommandError(whyNoDefault(profiles, PICKER));

  showDefault(profiles);
  stdout.line();
  for (const [label, text] of Object.entries({ ...facts(profile), Budget: budget(standing) }))
    stdout.line(["dim", label.padEnd(11)], text);
  stdout.line();
  const limit = reachedLimit(standing.budget, standing.spent);
  if (limit) stdout.line(["yellow", `Your monthly budget of ${limit} is used up.`]);
  if (person.role !== "admin")
    return stdout.line(["dim", "The connection was not tested; only an admin can test it."]);
  const { ok, message } = await testConnection(server, ModelInput.parse(profile));
  if (!ok) throw new CommandError(message);
  done(message);
}

export async function removeProfile(given: string, options: Yes): Promise<void> {
  const server = await connect();
  const [profiles] = await Promise.all([
    server.call("listModels"),
    requireAdmin(server, "remove model profiles"),
  ]);
  const { name, source, isDefault } = findProfile(profiles, given);
  if (source === "environment")
    throw new CommandError(`${name} comes from OPENAI_MODEL on the server; unset it there.`);
  const mark = isDefault ? ", the company's default" : "";
  await confirm(options, `Remove ${name}${mark}? Conversations stay.`);
  await server.call("removeModel", { params: { name } });
  done(`Removed ${name}.`);
  stdout.line("Its conversations stay, and go on once another model is picked with /model.");
  const left = await server.call("listModels");
  if (left.items.length > 0 && !left.items.some((each) => each.isDefault))
    stdout.line([
      "yellow",
      "The company has no default; set one with `rove auth use NAME --company`.",
    ]);
  if (left.items.length === 0 || left.mine === name) showDefault(left);
}

function showDefault(profiles: Profiles): void {
  const profile = defaultProfile(profiles);
  const why = profiles.mine === null ? "the company's default" : "your own default";
  if (profile) paragraph(stdout, [], `Your new conversations use ${profile.name}, ${why}.`);
  else paragraph(stdout, "yellow", whyNoDefault(profiles, PICKER));
}

function facts(profile: ModelProfile): Record<string, string> {
  const { kind, baseUrl, hasKey, prices, source } = profile;
  const { contextTokens, maxOutputTokens, images, reasoning } = abilitiesOf(profile);
  const ability = (value: number | boolean | undefined, setting: unknown): string => {
    if (value === undefined) return "unknown";
    const text = typeof value === "number" ? plural(value, "token") : value ? "yes" : "no";
    return setting === undefined ? `${text}, says the provider` : text;
  };
  return {
    Profile: describeProfile(profile) + (source === "environment" ? ", from OPENAI_MODEL" : ""),
    Kind: MODEL_KINDS[kind].label,
    Address: endpointOf(kind, baseUrl),
    Key: hasKey ? "saved" : "none",
    Window: ability(contextTokens, profile.contextTokens),
    Output: ability(maxOutputTokens, profile.maxOutputTokens),
    Images: ability(images, profile.images),
    Reasoning: ability(reasoning, profile.reasoning),
    Prices: prices ? describePrices(prices) : "none, so its use adds no cost",
  };
}

function describePrices({ input, output, cacheRead, cacheWrite }: Prices): string {
  // `dollars` would round a price such as 0.125.
  const format = { style: "currency", currency: "USD", maximumFractionDigits: 6 } as const;
  const parts = Object.entries({
    in: input,
    out: output,
    "cache read": cacheRead,
    "cache write": cacheWrite,
  }).flatMap(([what, price]) =>
    price === undefined ? [] : `${price.toLocaleString("en", format)} ${what}`,
  );
  return `${parts.join(", ")} per 1M`;
}

function budget({ budget: { cost, tokens }, spent }: Output<"getMyBudget">): string {
  const money = dollars(spent.cost) + (cost === undefined ? "" : ` of ${dollars(cost)}`);
  const count =
    tokens === undefined
      ? plural(spent.tokens, "token")
      : `${spent.tokens.toLocaleString("en")} of ${plural(tokens, "token")}`;
  const isFree = cost === undefined && tokens === undefined;
  return `${money} and ${count} used this month${isFree ? "; no personal limit" : ""}`;
}
