import { excerptLengthFor, KEPT_LENGTH } from "../../core/bounded-text.ts";
import { historySize } from "../../core/history.ts";
import { mapStrings } from "../../core/json.ts";
import { maskWith } from "../../core/masking.ts";
import { type ModelConnection, providerOf } from "../../core/models.ts";
import { CHARACTERS_PER_TOKEN } from "../../core/usage.ts";
import type { Folder } from "../../core/workspace.ts";
import { noteRefusedImages, readImages } from "../../db/attachments.ts";
import { noteRefusedMessage, type Past } from "../../db/history.ts";

import type { StepResult } from "../../db/steps.ts";
import { findWorkspace, readPages } from "../../db/workspaces/workspaces.ts";
import { createLiveText, createMaskedStream, type MaskedStream } from "../live.ts";
import { ModelError, type ModelRequest, type Reply } from "../models/model.ts";
import { admitCall } from "../tools/admit.ts";
import type { Catalog } from "../tools/catalog.ts";
import { workspaceInstructions } from "../workspace/instructions.ts";
import { systemInstructions } from "./instructions.ts";
import { request, type Step } from "./request.ts";
import { withinWindow } from "./window.ts";

/** Providers refuse a request of much over 20 MB, and base64 adds a third. */
const MAX_IMAGE_BYTES_SENT = 15 * 2 ** 20;
const MAX_IMAGES_SENT = 20;

const MAX_TOOLS_SIZE = 60_000;

/** How many characters the definitions of connected tools may take: a quarter of the window at most. */
function toolRoomFor({ contextTokens = Number.POSITIVE_INFINITY }: ModelConnection): number {
  return Math.min(MAX_TOOLS_SIZE, (contextTokens * CHARACTERS_PER_TOKEN) / 4);
}

type Circumstances = {
  company: string;
  foundTools: string[];
  workspace: { folder: Folder | null } | undefined;
  mask(text: string): string;
};

/** All that a model is sent besides the history. */
export function briefingFor(
  model: ModelConnection,
  catalog: Catalog,
  { company, foundTools, workspace, mask }: Circumstances,
): Pick<ModelRequest, "instructions" | "tools"> {
  const told = [
    ...catalog.instructions,
    ...(workspace ? workspaceInstructions(workspace.folder) : []),
  ];
  const setting = { inWorkspace: workspace !== undefined };
  return {
    instructions: mask(systemInstructions(company, told)),
    tools: mapStrings(catalog.offer(foundTools, toolRoomFor(model), setting), mask),
  };
}

/** The newest images that this model can take. */
function imagesToShow({ messages }: Past, model: ModelConnection): string[] {
  if (!model.images) return [];
  let bytes = 0;
  return messages
    .flatMap(({ attachments }) => attachments)
    .filter((each) => each.kind === "image" && each.refuser !== providerOf(model))
    .slice(-MAX_IMAGES_SENT)
    .reverse()
    .filter((image) => {
      bytes += image.bytes;
      return bytes <= MAX_IMAGE_BYTES_SENT;
    })
    .map(({ id }) => id);
}

/** The pages of files that are too long for their calls' rows to hold whole. */
function pageHandles({ messages }: Past): string[] {
  return messages
    .flatMap(({ calls }) => calls)
    .flatMap(({ tool, stored }) =>
      tool === "read_file" && stored && stored.length > 2 * KEPT_LENGTH ? stored.handle : [],
    );
}

/** Marks what the provider would not take. What it has answered before is not to blame. */
async function noteRefusal(
  { db, attempt, model }: Step,
  { kind }: ModelError,
  { messages }: Past,
  imageIds: string[],
): Promise<void> {
  const newest = messages.at(-1);
  if (kind === "filtered" && newest)
    await noteRefusedMessage(db, attempt, newest, providerOf(model));
  if (kind !== "images" || imageIds.length === 0) return;
  const unanswered = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
  const untried = imageIds.filter((id) =>
    unanswered.some(({ attachments }) => attachments.some((each) => each.id === id)),
  );
  await noteRefusedImages(db, untried.length > 0 ? untried : imageIds, providerOf(model));
}

/** Streams the model's next reply to whoever watches, and gives it ready to be stored. */
export async function getReply(
  step: Step,
  {
    catalog,
    secrets,
    past,
    onOutdated,
  }: { catalog: Catalog; secrets: string[]; past: Past; onOutdated(): void },
): Promise<StepResult> {
  const { db, attempt, model } = step;
  const mask = maskWith(secrets);
  const workspace = attempt.inWorkspace
    ? await findWorkspace(db, attempt.conversationId)
    : undefined;
  const setting = { inWorkspace: workspace !== undefined };
  const imageIds = imagesToShow(past, model);
  const view = {
    mask,
    provider: providerOf(model),
    isTrusted: (tool: string) => catalog.find(tool)?.trusted === true,
    excerptLength: excerptLengthFor(model.contextTokens),
    images: await readImages(db, imageIds),
    pages: await readPages(db, attempt.conversationId, pageHandles(past)),
  };
  const { instructions: company, foundTools } = attempt;
  const fixed = briefingFor(model, catalog, { company, foundTools, workspace, mask });

  const live = createLiveText(db, attempt, onOutdated);
  const written = { text: "", reasoning: "" };
  const streamOf = (part: "text" | "reasoning"): MaskedStream =>
    createMaskedStream(secrets, (text) => {
      live.add({
        type: `${part}.delta`,
        turnId: attempt.turnId,
        text,
        offset: written[part].length,
      });
      written[part] += text;
    });
  const streams = { text: streamOf("text"), reasoning: streamOf("reasoning") };

  let hasBegun = false;
  const { reply, size } = await withinWindow(
    step,
    { past, view, fixedSize: JSON.stringify(fixed).length },
    async (history) => {
      try {
        const onText: ModelRequest["onText"] = (part, piece) => {
          hasBegun = true;
          streams[part].write(piece);
        };
        return {
          reply: await request(step, { ...fixed, history, onText }),
          size: historySize(history),
        };
      } catch (error) {
        if (!(error instanceof ModelError)) throw error;
        await noteRefusal(step, error, past, imageIds);
        // A second try would be written on after the first one's text.
        throw error.kind === "context" && hasBegun
          ? new ModelError("lasting", error.sentence(secrets))
          : error;
      }
    },
  ).finally(live.close);
  streams.text.end();
  streams.reasoning.end();

  const { usage, opaque } = reply;
  return {
    ...written,
    model: model.name,
    windowTokens: model.contextTokens,
    unavailable: catalog.unavailable,
    calls: await Promise.all(reply.calls.map((call) => admitCall(catalog, call, secrets, setting))),
    opaque: opaque && { ...opaque, data: mapStrings(opaque.data, mask) },
    context: usage && {
      usedTokens: usage.inputTokens + usage.outputTokens,
      windowTokens: model.contextTokens ?? null,
      inputTokens: usage.inputTokens,
      size,
    },
    error: whyNoAnswer(reply, written.text),
  };
}

export function whyNoAnswer({ ending }: Reply, text: string): string | undefined {
  if (ending === "length")
    return "The reply was cut off at the model's output limit. Retry to have it carry on.";
  if (ending === "filtered") return "The provider's content filter stopped the reply.";
  return text.trim() === ""
    ? "The model sent an empty reply. Retry, or put it another way."
    : undefined;
}
