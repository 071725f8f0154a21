import { z } from "zod";
import { JsonObject, mapStrings } from "../json.ts";
import { storable } from "../text.ts";
import { MAX_COUNT, MAX_LENGTH, MAX_SOURCE_BYTES } from "./limits.ts";
import { BANNED_NAMES, Pointer } from "./pointer.ts";

const UNSTORABLE = "Holds a NUL byte or half a character";
export const Text = z.string().refine((text) => storable(text) === text, UNSTORABLE);

export const Slug = z
  .string()
  .max(80, { abort: true })
  .regex(
    /^[a-z][a-z0-9]*(-[a-z0-9]+)*$/,
    "Expected lower-case letters and digits, with single hyphens between, starting with a letter",
  );

export const Version = z
  .string()
  .max(40)
  .regex(/^(0|[1-9]\d*)(\.(0|[1-9]\d*)){2}$/, "Expected three numbers, such as 1.0.0");

export const Category = z.enum(["agent", "user", "channel"]);
export type Category = z.infer<typeof Category>;

const Label = Text.trim().min(1).max(80);

const Address = Text.max(MAX_LENGTH.url).refine((text) => {
  const url = /^https?:\/\/\S+$/i.test(text) && URL.parse(text);
  return url && !url.username && !url.password;
}, "Expected an address such as https://example.com/path, with no user name or password");

/** The length is checked first, so that a list of millions gets one complaint. */
function listOf<Item extends z.ZodType>(item: Item, most: number): z.ZodType<z.output<Item>[]> {
  return z.array(z.any()).max(most, { abort: true }).pipe(z.array<z.ZodType>(item)) as z.ZodType<
    z.output<Item>[]
  >;
}

const Header = z
  .string()
  .max(80, { abort: true })
  .regex(/^x-[a-z0-9]+(-[a-z0-9]+)*$/, "Expected a lower-case name such as x-signature");

const FieldName = z
  .string()
  .regex(/^[A-Za-z]\w{0,63}$/, "Expected a letter, then up to 63 letters, digits or underscores")
  .refine((name) => !BANNED_NAMES.includes(name), `May not be ${BANNED_NAMES.join(", ")}`);

const SignedChannel = z.strictObject({
  type: z.literal("hmac-json"),
  signing: z.strictObject({ secret: Slug, timestampHeader: Header, signatureHeader: Header }),
  incoming: z.strictObject({
    eventId: Pointer,
    tenant: Pointer,
    actor: Pointer,
    destination: Pointer,
    thread: Pointer,
    text: Pointer,
    approvalId: Pointer.optional(),
    decision: Pointer.optional(),
  }),
  outgoing: z.strictObject({
    url: Address.refine((url) => !/[?#]/.test(url), "May have no query or fragment"),
    secret: Slug,
    fields: z.strictObject({ destination: FieldName, thread: FieldName, text: FieldName }),
  }),
});
export type SignedChannel = z.infer<typeof SignedChannel>;

const Execution = z.strictObject({
  runtime: z.literal("node"),
  source: Text.min(1).refine(
    (source) => new TextEncoder().encode(source).length <= MAX_SOURCE_BYTES,
    `Over the limit of ${MAX_SOURCE_BYTES / 2 ** 20} MB`,
  ),
});

export const Operation = z.strictObject({
  id: Slug.max(64),
  name: Label,
  description: Text.min(1).max(MAX_LENGTH.operationDescription),
  inputSchema: JsonObject.refine(
    (schema) => JSON.stringify(mapStrings(schema, storable)) === JSON.stringify(schema),
    { error: UNSTORABLE, when: ({ issues }) => issues.length === 0 },
  ),
  surfaces: listOf(z.enum(["tool", "action", "step"]), 3).refine(
    (surfaces) => surfaces.length > 0,
    "Expected at least one of tool, action and step",
  ),
});
export type Operation = z.infer<typeof Operation>;

const Page = z.strictObject({
  id: Slug,
  title: Label,
  content: Text.max(MAX_LENGTH.page),
  actions: listOf(Slug, MAX_COUNT.operations).default([]),
});

const PluginSkill = z.strictObject({
  name: Label,
  markdown: Text.trim().min(1).max(MAX_LENGTH.markdown),
});

const Server = z.strictObject({ id: Slug, name: Label, url: Address, secret: Slug.optional() });

export const Setting = z.strictObject({
  key: Slug,
  label: Label,
  type: z.enum(["text", "boolean"]),
  required: z.boolean().default(false),
  default: z
    .union([Text.max(MAX_LENGTH.setting), z.boolean()], "Expected text, true or false")
    .optional(),
});
export type Setting = z.infer<typeof Setting>;

export const Secret = z.strictObject({
  key: Slug,
  label: Label,
  required: z.boolean().default(false),
});
export type Secret = z.infer<typeof Secret>;

/** Each field on its own. The keys are in canonical order, which parsing gives to any manifest. */
export const Fields = z.strictObject({
  schemaVersion: z.literal(1),
  apiVersion: z.literal(1),
  id: Slug,
  name: Label,
  version: Version,
  category: Category,
  description: Text.max(MAX_LENGTH.description),
  channel: SignedChannel.optional(),
  execution: Execution.optional(),
  operations: listOf(Operation, MAX_COUNT.operations).default([]),
  pages: listOf(Page, MAX_COUNT.pages).default([]),
  skills: listOf(PluginSkill, MAX_COUNT.skills).default([]),
  instructions: Text.max(MAX_LENGTH.instructions).default(""),
  servers: listOf(Server, MAX_COUNT.servers).default([]),
  settings: listOf(Setting, MAX_COUNT.settings).default([]),
  secrets: listOf(Secret, MAX_COUNT.secrets).default([]),
  capabilities: listOf(Text.min(1).max(160), MAX_COUNT.capabilities).default([]),
});
export type Manifest = z.infer<typeof Fields>;
