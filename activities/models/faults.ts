import { isJsonObject, type Json } from "../../core/json.ts";
import type { ModelConnection } from "../../core/models.ts";
import { ModelError } from "./model.ts";

/** Finds the error in a body, which may be plain text, or wrapped in a list or in `error` or `detail`. */
function readProblem(body: Json): { detail: string; type: string; code: string; status: number } {
  const inner = Array.isArray(body)
    ? body[0]
    : isJsonObject(body) && !body.message
      ? (body.error ?? body.detail)
      : undefined;
  if (inner !== undefined) return readProblem(inner);
  const {
    message,
    type = "",
    code = "",
    status_code,
  } = isJsonObject(body) ? body : { message: body };
  const detail = typeof message === "string" ? message : JSON.stringify(body);
  return {
    detail,
    type: String(type),
    code: String(code),
    status: Number(status_code) || Number(code) || 500,
  };
}

const QUOTA = /insufficient.(quota|balance|credits)|credit.balance|spend.limit|billing_/i;
const WRONG_KEY = /invalid.api.key|api.key.(not.valid|invalid)|incorrect.api.key|valid.api.key/i;
const WRONG_MODEL =
  /model.not.found|invalid.model|unknown.model|not a valid model|model\b.*\b(not found|not exist)/i;
const TOO_LONG =
  /context.(length|window|size)|(prompt|input|request).(is )?too.long|(prompt|input).length|too many tokens|(prompt|input|token count).{0,80}exceed|reduce the length/i;

/** Says what to fix. `status` is absent for an error that arrived inside a stream. */
export function providerError(
  model: ModelConnection,
  { status, body, retryAfter }: { status?: number; body: Json; retryAfter?: string | null },
): ModelError {
  const { detail, type, code, ...problem } = readProblem(body);
  const number = status ?? problem.status;
  const words = `${type} ${code} ${detail.slice(0, 2000)}`;
  const profile = `the model profile "${model.name}"`;
  const lasting = (message: string): ModelError => new ModelError("lasting", message, { detail });

  if (number === 402 || QUOTA.test(words)) {
    return lasting(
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
  if (number === 403)
    return lasting(
      `The API key of ${profile} may not use "${model.model}". Check its permissions with the provider.`,
    );
  if (number === 404 || (number < 429 && WRONG_MODEL.test(words))) {
    return lasting(
      `There is no model "${model.model}" at ${model.baseUrl}. An admin can correct the model's name or address in the model settings.`,
    );
  }
  if (number === 413 || (number !== 429 && TOO_LONG.test(words))) {
    const message =
      "The request is too long for the model's context. Send a shorter message, or start a new conversation.";
    return new ModelError("context", message, { detail });
  }
  if (number >= 300 && number < 400)
    return lasting(
      `${model.baseUrl} redirects elsewhere. An admin can enter the final address in the model settings.`,
    );
  // Groq reports a badly formed call as an error, and the next sample is usually fine.
  if ([408, 409, 429].includes(number) || number >= 500 || code === "tool_use_failed") {
    const what =
      number === 429 ? "is limiting the rate of requests" : `is failing (status ${number})`;
    const seconds = Number.parseFloat(retryAfter ?? "");
    const retryAfterMs = seconds >= 0 ? seconds * 1000 : undefined;
    return new ModelError("passing", `The model's provider ${what}. Retry in a while.`, {
      detail,
      retryAfterMs,
    });
  }
  return lasting(`The provider refused the request (status ${number}). Check ${profile}.`);
}

export function unreachable(model: ModelConnection): ModelError {
  return new ModelError(
    "passing",
    `Rove could not reach the model at ${model.baseUrl}. Check the address, and that its server is running.`,
  );
}
