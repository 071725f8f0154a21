import { isDeepStrictEqual } from "node:util";
import { isJsonObject, type Json, JsonObject, parseJson } from "../../core/json.ts";
import { plural } from "../../core/text.ts";

/** Where a result holds its structured content as text, if parsing may have rounded its numbers. */
export const EXACT = "rove/structuredText";

function labelled(kind: string, ...details: (Json | undefined)[]): string {
  return `[${[kind, ...details.filter((detail) => typeof detail === "string" && detail)].join(", ")}]`;
}

function notShown(base64: Json | undefined): string {
  return `${plural(typeof base64 === "string" ? Buffer.byteLength(base64, "base64") : 0, "byte")}, not shown`;
}

function renderPart(part: Json): string {
  if (!isJsonObject(part)) return JSON.stringify(part);
  const { type, text, resource } = part;
  if (type === "text" && typeof text === "string") return text;
  if (type === "image" || type === "audio")
    return labelled(type, part.mimeType, notShown(part.data));
  if (type === "resource_link") return labelled("link", part.name, part.uri, part.description);
  if (type !== "resource" || !isJsonObject(resource)) return JSON.stringify(part);
  return typeof resource.text === "string"
    ? `${labelled("resource", resource.uri)}\n${resource.text}`
    : labelled("resource", resource.uri, resource.mimeType, notShown(resource.blob));
}

/** Servers are asked to repeat their structured content as text, and many wrap their text or parts in it. */
function repeats(structured: Json, content: Json[], texts: string[]): boolean {
  const values = isJsonObject(structured) ? Object.values(structured) : [];
  const [only] = values.length === 1 ? values : [];
  return (
    isDeepStrictEqual(only, content) ||
    texts.some((text) => text === only || isDeepStrictEqual(parseJson(text), structured))
  );
}

/** Any result as text, however it strays from the protocol: the tool has run, and that must not be hidden. */
export function renderResult(given: Record<string, unknown>): string {
  const { data: result } = JsonObject.safeParse(given);
  if (!result) return "[The tool ran, but its result is nested too deeply to read.]";
  const { content = null, structuredContent = null, [EXACT]: exact } = result;
  const parts = [content ?? []].flat();
  const texts = parts.map(renderPart);
  if (structuredContent !== null && !repeats(structuredContent, parts, texts))
    texts.push(typeof exact === "string" ? exact : JSON.stringify(structuredContent));
  return texts.join("\n");
}
