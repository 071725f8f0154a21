import { z } from "zod";
import {
  Abilities,
  ApiKey,
  baseUrlOf,
  endpointOf,
  MODEL_KINDS,
  ModelInput,
  ModelKind,
  ModelName,
  type ModelOptions,
  type ModelProfile,
  PastedUrl,
  Prices,
} from "../../core/models.ts";
import { excerpt } from "../../core/text.ts";
import { connect } from "../connect.ts";
import { CommandError } from "../errors.ts";
import { readText } from "../files.ts";
import { checked } from "../options.ts";
import { describeProfile, requireAdmin, testConnection } from "../profiles.ts";
import { Form } from "../terminal/form.ts";
import { done, stdout } from "../terminal/screen.ts";
import { paragraph } from "../terminal/wrap.ts";

type TextOption =
  | "kind"
  | "baseUrl"
  | "model"
  | "contextTokens"
  | "outputTokens"
  | "images"
  | "reasoning"
  | `price${"Input" | "Output" | "CacheRead" | "CacheWrite"}`
  | "keyEnv"
  | "apiKey";

export type SetOptions = Partial<Record<TextOption, string>> & {
  /** False for `--no-key`. Like `apiKey`, a text is taken only to be refused without being printed. */
  key?: string | false;
  keyStdin?: boolean;
  prices: boolean;
  test: boolean;
};

const KINDS = new Intl.ListFormat("en-GB", { type: "disjunction" }).format(ModelKind.options);
const KEY_OPTIONS = "--key-stdin, --key-env VAR or --no-key";
const MAX_KEY_INPUT = 10_000;

const Kind = z
  .string()
  .toLowerCase()
  .pipe(z.enum(ModelKind.options, `Expected ${KINDS}`));
const Count = z
  .string()
  .regex(/^\d+$/, "Expected digits, such as 128000, or auto")
  .transform(Number);
const Switch = z.stringbool({ error: "Expected on, off or auto" });
const Price = z
  .string()
  .regex(/^\d*\.?\d+$/, "Expected US dollars for a million tokens, such as 2.50")
  .transform(Number)
  .pipe(Prices.shape.input);

export async function setProfile(name: string | undefined, options: SetOptions): Promise<void> {
  if (typeof options.key === "string" || options.apiKey !== undefined) {
    throw new CommandError(`Other programs can read a key in an argument; use ${KEY_OPTIONS}.`);
  }
  const server = await connect();
  const [{ items }] = await Promise.all([
    server.call("listModels"),
    requireAdmin(server, "change model profiles"),
  ]);
  const body = await readProfile(items, name, options);
  if (options.test) {
    const { ok, message } = await testConnection(server, body);
    if (!ok) throw new CommandError(message, "Nothing was saved. --no-test saves without a test.");
    done(message);
  }
  const saved = await server.call("saveModel", { body });
  done(`Saved ${describeProfile(saved)}.`);
  const notes = [
    items[0]?.source === "environment" && "The profile from OPENAI_MODEL no longer applies.",
    saved.isDefault
      ? "It is the company's default."
      : "`rove auth use NAME` makes it your default.",
  ];
  paragraph(stdout, "dim", notes.filter(Boolean).join(" "));
}

/** Takes each field from its option, else from the saved profile, else from the person. */
async function readProfile(
  profiles: ModelProfile[],
  givenName: string | undefined,
  options: SetOptions,
): Promise<ModelInput> {
  using form = Form.open();
  const { test: _, prices, ...changes } = options;
  // With nothing to change, a person at a terminal is asked about each saved field.
  const isReview = form !== undefined && prices && Object.keys(changes).length === 0;

  async function field<T extends string>(
    [option, label, hint]: [option: string, label: string, hint: string],
    schema: z.ZodType<T>,
    given: string | undefined,
    current?: T,
  ): Promise<T> {
    if (given !== undefined) return checked(option, schema, given);
    if (current !== undefined && !isReview) return current;
    if (!form) throw new CommandError(`Give ${option}: ${hint}.`);
    const shown = current === undefined ? hint : `Enter keeps ${excerpt(current, 50)}`;
    return form.ask(label, shown, schema, { current });
  }

  const name = await field(["NAME", "Name", "what people will call it"], ModelName, givenName);
  const saved = profiles.find((each) => each.name === name);
  const settings = readSettings(options, saved ?? {});
  const givenKey = await readKey(options);
  const kind = await field(["--kind", "Kind", KINDS], Kind, options.kind, saved?.kind);
  const baseUrl = await field(
    ["--base-url", "Address", `such as ${MODEL_KINDS[kind].example}`],
    PastedUrl,
    options.baseUrl,
    saved?.baseUrl,
  );
  const model = await field(
    ["--model", "Model", "the provider's name for the model"],
    ModelInput.shape.model,
    options.model,
    saved?.model,
  );
  // Before the key is asked for, so that the person sees where it will go.
  stdout.line("Rove will call ", ["cyan", endpointOf(kind, baseUrl)]);
  const profile = { name, kind, baseUrl, model, ...settings };

  const isSamePlace = saved?.baseUrl === baseUrlOf(kind, baseUrl);
  if (givenKey !== undefined || (isSamePlace && !isReview && !options.keyStdin))
    return { ...profile, apiKey: givenKey };
  if (!form) {
    if (saved && !saved.hasKey) return profile;
    const why = saved ? "The saved key goes only to its own address. " : "";
    throw new CommandError(`${why}Give ${KEY_OPTIONS}.`);
  }
  const canKeep = isSamePlace && saved?.hasKey;
  const hint = `hidden; Enter ${canKeep ? "keeps the saved one" : "for none"}`;
  const typed = await form.ask("Key", hint, ApiKey, { isSecret: true });
  return { ...profile, apiKey: typed || (canKeep ? undefined : "") };
}

/** The key that the options lead to. No message repeats `--key-env`'s value: it may be the key. */
async function readKey({ key, keyStdin, keyEnv }: SetOptions): Promise<string | undefined> {
  if (key === false) return "";
  if (keyEnv !== undefined) {
    const help = "Expected the name of an exported variable that holds the key";
    return checked("--key-env", ApiKey.min(1, help), process.env[keyEnv] ?? "");
  }
  // A terminal would show what is typed, so there the hidden question takes over.
  if (!keyStdin || process.stdin.isTTY) return undefined;
  const Key = ApiKey.min(1, "Nothing came on stdin; for no key, use --no-key");
  return checked("--key-stdin", Key, await readText("-", MAX_KEY_INPUT));
}

function readSettings(options: SetOptions, saved: ModelOptions): ModelOptions {
  function setting<T>(
    option: string,
    schema: z.ZodType<T>,
    given?: string,
    old?: T,
  ): T | undefined {
    if (given === undefined) return old;
    return given.toLowerCase() === "auto" ? undefined : checked(option, schema, given);
  }
  const Window = Count.pipe(Abilities.shape.contextTokens.unwrap());
  const Limit = Count.pipe(Abilities.shape.maxOutputTokens.unwrap());
  return {
    contextTokens: setting("--context-tokens", Window, options.contextTokens, saved.contextTokens),
    maxOutputTokens: setting("--output-tokens", Limit, options.outputTokens, saved.maxOutputTokens),
    images: setting("--images", Switch, options.images, saved.images),
    reasoning: setting("--reasoning", Switch, options.reasoning, saved.reasoning),
    prices: readPrices(options, options.prices ? saved.prices : undefined),
  };
}

function readPrices(options: SetOptions, saved: Prices | undefined): Prices | undefined {
  const price = (option: string, given?: string): number | undefined =>
    checked(`--price-${option}`, Price.optional(), given);
  const input = price("input", options.priceInput) ?? saved?.input;
  const output = price("output", options.priceOutput) ?? saved?.output;
  const cacheRead = price("cache-read", options.priceCacheRead) ?? saved?.cacheRead;
  const cacheWrite = price("cache-write", options.priceCacheWrite) ?? saved?.cacheWrite;
  if (input !== undefined && output !== undefined) return { input, output, cacheRead, cacheWrite };
  if ((input ?? output ?? cacheRead ?? cacheWrite) === undefined) return undefined;
  throw new CommandError("Prices need both --price-input and --price-output.");
}
