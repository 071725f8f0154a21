import { z } from "zod";

const words = (most: number) => z.string().min(1).max(most);
const id = words(255).optional();
const plain = (most: number) =>
  z.strictObject({
    type: z.literal("plain_text"),
    text: words(most),
    emoji: z.boolean().optional(),
  });
const textObject = (most: number) =>
  z.discriminatedUnion("type", [
    plain(most),
    z.strictObject({
      type: z.literal("mrkdwn"),
      text: words(most),
      verbatim: z.boolean().optional(),
    }),
  ]);

const style = z.partialRecord(z.enum(["bold", "italic", "strike", "code"]), z.boolean()).optional();
const inline = z
  .array(
    z.discriminatedUnion("type", [
      z.strictObject({ type: z.literal("text"), text: z.string().min(1), style }),
      z.strictObject({
        type: z.literal("link"),
        url: z.url().max(3000),
        text: z.string().min(1).optional(),
        style,
      }),
      z.strictObject({ type: z.literal("emoji"), name: words(100) }),
      z.strictObject({
        type: z.literal("date"),
        timestamp: z.int(),
        format: words(255),
        fallback: z.string().optional(),
        style,
      }),
      z.strictObject({ type: z.literal("channel"), channel_id: words(40), style }),
      z.looseObject({ type: z.enum(["user", "usergroup", "broadcast"]) }),
    ]),
  )
  .min(1);
const border = z.literal([0, 1]).optional();
const section = z.strictObject({ type: z.literal("rich_text_section"), elements: inline });
const richText = z.discriminatedUnion("type", [
  section,
  z.strictObject({
    type: z.enum(["rich_text_quote", "rich_text_preformatted"]),
    elements: inline,
    border,
  }),
  z.strictObject({
    type: z.literal("rich_text_list"),
    style: z.enum(["bullet", "ordered"]),
    elements: z.array(section).min(1),
    indent: z.int().min(0).max(8).optional(),
    offset: z.int().min(0).optional(),
    border,
  }),
]);

const buttonStyle = z.enum(["primary", "danger"]).optional();
const button = z.strictObject({
  type: z.literal("button"),
  text: plain(75),
  action_id: id,
  value: words(2000).optional(),
  url: z.url().max(3000).optional(),
  style: buttonStyle,
  accessibility_label: words(75).optional(),
  confirm: z
    .strictObject({
      title: plain(100),
      text: textObject(300),
      confirm: plain(30),
      deny: plain(30),
      style: buttonStyle,
    })
    .optional(),
});

const dateTimePicker = z.strictObject({ type: z.literal("datetimepicker"), action_id: id });

const block = <T extends string, S extends z.ZodRawShape>(type: T, shape: S) =>
  z.strictObject({ type: z.literal(type), block_id: id, ...shape });

const Blocks = z
  .array(
    z.discriminatedUnion("type", [
      block("rich_text", { elements: z.array(richText).min(1) }),
      block("section", {
        text: textObject(3000).optional(),
        fields: z.array(textObject(2000)).min(1).max(10).optional(),
        accessory: button.optional(),
        expand: z.boolean().optional(),
      }).refine((each) => each.text || each.fields, "Needs text or fields"),
      block("header", { text: plain(150) }),
      block("context", { elements: z.array(textObject(3000)).min(1).max(10) }),
      block("actions", {
        elements: z
          .array(z.union([button, dateTimePicker]))
          .min(1)
          .max(25),
      }).refine(
        ({ elements }) => areUnique(elements.map((each) => each.action_id)),
        "An action_id is repeated",
      ),
      block("input", {
        label: plain(2000),
        hint: plain(2000).optional(),
        optional: z.boolean().optional(),
        dispatch_action: z.boolean().optional(),
        element: z.strictObject({
          type: z.literal("plain_text_input"),
          action_id: id,
          placeholder: plain(150).optional(),
          initial_value: z.string().optional(),
          multiline: z.boolean().optional(),
          min_length: z.int().min(0).max(3000).optional(),
          max_length: z.int().min(1).max(3000).optional(),
        }),
      }),
      block("divider", {}),
    ]),
  )
  .max(50)
  .refine((blocks) => areUnique(blocks.map((each) => each.block_id)), "A block_id is repeated");

const Metadata = z.strictObject({
  event_type: z.string().regex(/^\w{1,255}$/),
  event_payload: z.record(z.string(), z.unknown()),
});

function areUnique(ids: (string | undefined)[]) {
  const given = ids.filter(Boolean);
  return new Set(given).size === given.length;
}

export type Node = { type?: string; [key: string]: unknown };

/** Every object in the value, parents first. */
export function nodesOf(value: unknown): Node[] {
  if (typeof value !== "object" || value === null) return [];
  const inner = Object.values(value).flatMap(nodesOf);
  return Array.isArray(value) ? inner : [value as Node, ...inner];
}

export type Content = {
  text?: string;
  blocks?: unknown;
  metadata?: unknown;
  [key: string]: unknown;
};

/** The error that Slack would answer with, and why. Where Slack would silently cut, this refuses too. */
export function refusalOf(method: string, { text = "", blocks = [], metadata, ...rest }: Content) {
  if (text.length > (method === "chat.update" ? 4000 : 40_000))
    return { error: "msg_too_long", why: `${text.length} characters of text` };
  const parsed = Blocks.safeParse(blocks);
  if (!parsed.success) return { error: "invalid_blocks", why: z.prettifyError(parsed.error) };
  const { length } = JSON.stringify(blocks);
  if (length > 13_000)
    return { error: "msg_blocks_too_long", why: `${length} characters of blocks` };
  if (!text.trim() && parsed.data.length === 0) return { error: "no_text", why: "nothing to show" };
  if (metadata !== undefined && !Metadata.safeParse(metadata).success)
    return { error: "invalid_metadata_format", why: JSON.stringify(metadata) };
  if (rest.markdown_text || rest.attachments)
    return { error: "invalid_arguments", why: "the stand-in knows only text and blocks" };
  return undefined;
}

const MENTION = /<(?:@|!(?!date\^))[^>]*>/;

/** Whatever in the message would notify someone. */
export function pingsOf({ text = "", blocks, link_names, parse }: Content) {
  const pings = [MENTION.exec(text)?.[0]];
  if (["true", "1"].includes(String(link_names)) || parse === "full") pings.push("link_names");
  for (const node of nodesOf(blocks)) {
    if (["user", "usergroup", "broadcast"].includes(node.type ?? ""))
      pings.push(`a ${node.type} element`);
    if (typeof node.text !== "string") continue;
    pings.push(MENTION.exec(node.text)?.[0]);
    // Unless it is verbatim, Slack finds mentions in mrkdwn by itself.
    if (node.type === "mrkdwn" && !node.verbatim) pings.push(/(?<!\w)@\w+/.exec(node.text)?.[0]);
  }
  return pings.filter((ping) => ping !== undefined);
}
