import { isJsonObject, type Json } from "../../core/json.ts";
import { MODEL_KINDS, type ModelConnection } from "../../core/models.ts";
import { ModelError, type ModelRequest } from "./model.ts";

/** An error inside a stream has no status of its own. */
const STATUS_OF_TYPE = new Map([
  ["invalid_request_error", 400],
  ["authentication_error", 401],
  ["billing_error", 402],
  ["permission_error", 403],
  ["not_found_error", 404],
  ["rate_limit_error", 429],
  ["overloaded_error", 529],
]);

function asText(value: Json | undefined): string {
  return typeof value === "string" ? value : value == null ? "" : JSON.stringify(value);
}

/** Finds the error in a body, which may be plain text, or wrapped in a list or in `error` or `detail`. */
function readProblem(body: Json): { detail: string; labels: string; status: number } {
  const inner = Array.isArray(body)
    ? body[0]
    : isJsonObject(body) && !body.message
      ? (body.error ?? body.detail)
      : undefined;
  if (inner !== undefined) return readProblem(inner);
  const fields = isJsonObject(body) ? body : { message: body };
  const { message, type, code, status_code, details, metadata } = fields;
  // A gateway such as OpenRouter keeps the cause, in its upstream's words, beside a message that says little.
  const upstream = isJsonObject(metadata) ? asText(metadata.raw) : "";
  return {
    detail: `${asText(typeof message === "string" ? message : body)} ${upstream}`.trim(),
    labels: [type, code, isJsonObject(details) ? details.error_code : ""].map(asText).join(" "),
    status:
      Number(asText(status_code)) ||
      Number(asText(code)) ||
      (STATUS_OF_TYPE.get(asText(type)) ?? 500),
  };
}

const QUOTA =
  /insufficient.(quota|balance|credits)|credit.balance|spend.limit|billing_|reached your .{0,30}usage limit/i;
const WRONG_KEY = /invalid.api.key|api.key.(not.valid|invalid)|incorrect.api.key|valid.api.key/i;
const WRONG_MODEL =
  /model.not.found|invalid.model|unknown.model|not a valid model|model\b.*\b(not found|not exist)/i;
const FILTERED =
  /content.(filter|management.policy|policy.violation|exists.risk)|data.?inspection.?failed|requires moderation/i;
const WINDOW = /context.(length|window|size|limit)/i;
const TOO_LONG =
  /(prompt|input|request).(is )?too.long|(prompt|input).length|too many tokens|(prompt|input|token count).{0,80}exceed|reduce the length/i;
const IMAGES =
  /image|\bvision|multi.?modal|media_processing|content\W.{0,30}(must|should) be a (valid )?string/i;

/** Says what to fix. `status` is absent for an error that arrived inside a stream. */
export function providerError(
  model: ModelConnection,
  { history }: Partial<Pick<ModelRequest, "history">>,
  { status, body, retryAfter }: { status?: number; body: Json; retryAfter?: string | null },
): ModelError {
  const { detail, labels, ...problem } = readProblem(body);
  const number = status ?? problem.status;
  const words = `${labels} ${detail.slice(0, 2000)}`;
  const profile = `the model profile "${model.name}"`;
  const fault = (kind: ModelError["kind"], message: string): ModelError =>
    new ModelError(kind, message, { detail, status, retryAfterMs: readRetryAfter(retryAfter) });

  if (number === 402 || QUOTA.test(words)) {
    return fault(
      "lasting",
      `The provider's quota for ${profile} is used up. Add credit, or raise the limit in its billing settings.`,
    );
  }
  if (number === 401 || WRONG_KEY.test(words)) {
    // No detail: providers quote parts of the key here, and parts cannot be masked.
    return new ModelError(
      "lasting",
      `The provider rejected the API key of ${profile}. An admin can enter a valid key in the model settings.`,
    );
  }
  if ((number === 400 || number === 403) && FILTERED.test(words)) {
    return fault(
      "filtered",
      "The provider's content filter refused the latest message or result. Later requests leave it out.",
    );
  }
  if (number === 403) {
    return fault(
      "lasting",
      `The API key of ${profile} may not use "${model.model}". Check its permissions with the provider.`,
    );
  }
  // Providers refuse images with 400, 404 or 500 alike, and a model may have "vision" in its name.
  const sentImages = history?.some((entry) => entry.role === "user" && entry.images?.length);
  if (
    sentImages &&
    number !== 429 &&
    number <= 500 &&
    !WINDOW.test(words) &&
    IMAGES.test(words.replaceAll(model.model, ""))
  ) {
    return fault(
      "images",
      `"${model.model}" did not accept an image. Send a smaller one or none, or switch to a model that takes images.`,
    );
  }
  if (number === 404 || (number < 429 && WRONG_MODEL.test(words))) {
    // A 404 that speaks of no model is more often a missing `/v1`.
    const hint = /model/i.test(words)
      ? ""
      : ` An address looks like ${MODEL_KINDS[model.kind].example}.`;
    return fault(
      "lasting",
      `There is no model "${model.model}" at ${model.baseUrl}. An admin can correct the model's name or address in the model settings.${hint}`,
    );
  }
  // One request can be larger than a whole minute's allowance, and then no wait helps.
  const tooLong =
    number === 429 ? /request too large/i.test(words) : WINDOW.test(words) || TOO_LONG.test(words);
  if (number === 413 || tooLong) {
    return fault(
      "context",
      "The request is too long for the model's context. Send a shorter message, or start a new conversation.",
    );
  }
  if (number >= 300 && number < 400) {
    return fault(
      "lasting",
      `${model.baseUrl} redirects elsewhere. An admin can enter the final address in the model settings.`,
    );
  }
  // Groq reports a badly formed call as an error, and the next sample is usually fine.
  if ([408, 409, 429].includes(number) || number >= 500 || labels.includes("tool_use_failed")) {
    const what =
      number === 429 ? "is limiting the rate of requests" : `is failing (status ${number})`;
    return fault("passing", `The model's provider ${what}. Retry in a while.`);
  }
  return fault("lasting", `The provider refused the request (status ${number}). Check ${profile}.`);
}

function readRetryAfter(header: string | null | undefined): number | undefined {
  const seconds = Number.parseFloat(header ?? "");
  return seconds >= 0 ? seconds * 1000 : undefined;
}

export function unreachable(model: ModelConnection): ModelError {
  return new ModelError(
    "passing",
    `Rove could not reach the model at ${model.baseUrl}. Check the address, and that its server is running.`,
  );
}

export function wrongAddress(model: ModelConnection): ModelError {
  const { label, example } = MODEL_KINDS[model.kind];
  return new ModelError(
    "lasting",
    `${model.baseUrl} did not answer in the ${label} protocol. Check the address; it looks like ${example}.`,
  );
}

export function unreadable(): ModelError {
  return new ModelError(
    "passing",
    "The model's provider sent a reply that Rove could not read. Retry in a while.",
  );
}

export class BrokeOff extends ModelError {
  constructor() {
    super(
      "passing",
      "The model's reply broke off or fell silent before its end. Retry in a while.",
    );
  }
}
