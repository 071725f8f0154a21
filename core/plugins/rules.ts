import { isJsonObject, type Json } from "../json.ts";
import { excerpt } from "../text.ts";
import type { Manifest } from "./fields.ts";
import { MAX_SETTING_REFERENCES } from "./limits.ts";
import { referencedSettings } from "./settings.ts";

/** `field` is a path with dots, as in `servers.0.secret`. */
type Fault = [field: string, message: string];
type Faults = Generator<Fault>;

/** `*` in `field` stands for the index. */
function* repeats(field: string, names: string[], taken: string[] = []): Faults {
  const seen = new Set(taken);
  for (const [index, name] of names.entries()) {
    if (seen.has(name)) yield [field.replace("*", String(index)), `"${name}" is used twice`];
    seen.add(name);
  }
}

function* checkNames(manifest: Manifest): Faults {
  for (const list of ["operations", "pages", "servers"] as const) {
    const ids = manifest[list].map(({ id }) => id);
    yield* repeats(`${list}.*.id`, ids);
  }
  const skills = manifest.skills.map(({ name }) => name);
  const settings = manifest.settings.map(({ key }) => key);
  const secrets = manifest.secrets.map(({ key }) => key);
  yield* repeats("skills.*.name", skills);
  yield* repeats("settings.*.key", settings);
  yield* repeats("secrets.*.key", secrets, settings);
  yield* repeats("capabilities.*", manifest.capabilities);
}

const REFERENCE_KEYWORDS = ["$ref", "$dynamicRef", "$recursiveRef"];
const DATA_KEYWORDS = ["const", "default", "enum", "examples"];
const MAP_KEYWORDS = [
  "properties",
  "patternProperties",
  "dependentSchemas",
  "$defs",
  "definitions",
];

/** `isMap` says that the keys are names which the author chose, not keywords. */
function* remoteReferences(field: string, schema: Json, isMap = false): Faults {
  if (!isJsonObject(schema) && !Array.isArray(schema)) return;
  for (const [key, value] of Object.entries(schema)) {
    const keyword = isMap ? "" : key;
    if (REFERENCE_KEYWORDS.includes(keyword) && !(typeof value === "string" && value[0] === "#"))
      yield [`${field}.${key}`, "Must start with #. Rove fetches no schema"];
    else if (!DATA_KEYWORDS.includes(keyword))
      yield* remoteReferences(`${field}.${key}`, value, MAP_KEYWORDS.includes(keyword));
  }
}

function* checkOperations({ category, execution, operations, pages }: Manifest): Faults {
  if (execution && operations.length === 0)
    yield ["operations", "A plugin with execution needs at least one operation"];
  if (!execution && operations.length > 0)
    yield ["execution", "A plugin with operations needs their code"];
  if (execution && category !== "user") yield ["category", 'Must be "user" for a plugin with code'];
  for (const [index, { inputSchema, surfaces }] of operations.entries()) {
    const field = `operations.${index}`;
    if (inputSchema.type !== "object") yield [`${field}.inputSchema.type`, 'Must be "object"'];
    yield* remoteReferences(`${field}.inputSchema`, inputSchema);
    yield* repeats(`${field}.surfaces.*`, surfaces);
  }
  for (const [page, { actions }] of pages.entries())
    for (const [index, action] of actions.entries())
      if (!operations.some(({ id, surfaces }) => id === action && surfaces.includes("action")))
        yield [
          `pages.${page}.actions.${index}`,
          `"${action}" is not an operation with the surface "action"`,
        ];
}

function* checkServers({ servers, secrets }: Manifest): Faults {
  for (const [index, { secret }] of servers.entries())
    if (secret && !secrets.some(({ key }) => key === secret))
      yield [`servers.${index}.secret`, `"${secret}" is not declared in secrets`];
}

function* checkChannel({ category, channel, secrets }: Manifest): Faults {
  if (!channel) {
    if (category === "channel") yield ["channel", 'Required when the category is "channel"'];
    return;
  }
  if (category !== "channel") yield ["category", 'Must be "channel" for a plugin with a channel'];
  const { signing, incoming, outgoing } = channel;
  if (signing.timestampHeader === signing.signatureHeader)
    yield ["channel.signing.signatureHeader", "Must differ from timestampHeader"];
  if (!incoming.approvalId !== !incoming.decision)
    yield ["channel.incoming", "Give both approvalId and decision, or neither"];
  if (new Set(Object.values(outgoing.fields)).size < 3)
    yield ["channel.outgoing.fields", "The three names must differ"];
  for (const [part, { secret }] of Object.entries({ signing, outgoing }))
    if (!secrets.some(({ key, required }) => key === secret && required))
      yield [`channel.${part}.secret`, `"${secret}" must be declared in secrets, as required`];
}

function* checkSettings({ settings, secrets, instructions, skills }: Manifest): Faults {
  for (const [index, { type, default: value }] of settings.entries())
    if (value !== undefined && (type === "text") !== (typeof value === "string"))
      yield [`settings.${index}.default`, `Expected ${type === "text" ? type : "true or false"}`];

  const texts = [instructions, ...skills.map(({ markdown }) => markdown)];
  let count = 0;
  for (const [index, text] of texts.entries()) {
    const field = index === 0 ? "instructions" : `skills.${index - 1}.markdown`;
    const used = referencedSettings(text);
    count += used.length;
    if (count > MAX_SETTING_REFERENCES) {
      const limit = MAX_SETTING_REFERENCES.toLocaleString("en");
      yield [field, `The plugin passes the limit of ${limit} references to settings`];
      return;
    }
    for (const name of new Set(used)) {
      if (settings.some(({ key }) => key === name)) continue;
      const problem = secrets.some(({ key }) => key === name)
        ? "names a secret, which is never put into text"
        : "is not declared in settings";
      yield [field, `\${settings.${excerpt(name, 80)}} ${problem}`];
    }
  }
}

function* checkCapabilities({ servers, execution, channel, capabilities }: Manifest): Faults {
  const needed = [
    ...servers.map(({ id }) => `mcp:${id}`),
    ...(execution ? ["execute:offline"] : []),
    ...(channel ? ["channel:ingress", "channel:delivery"] : []),
  ];
  for (const name of needed)
    if (!capabilities.includes(name)) yield ["capabilities", `Must include "${name}"`];
  for (const [index, name] of capabilities.entries())
    if (!needed.includes(name))
      yield [`capabilities.${index}`, `Nothing in the plugin needs "${name}"`];
}

/** What is wrong between the fields of a manifest, each of which is right on its own. */
export function* findFaults(manifest: Manifest): Faults {
  yield* checkNames(manifest);
  yield* checkOperations(manifest);
  yield* checkServers(manifest);
  yield* checkChannel(manifest);
  yield* checkSettings(manifest);
  yield* checkCapabilities(manifest);
}
