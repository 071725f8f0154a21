import type { FastifyError, FastifyReply, FastifyRequest } from "fastify";
import { hasZodFastifySchemaValidationErrors } from "fastify-type-provider-zod";
import { errorOutline, Refusal } from "../core/errors.ts";
import type { Log } from "../core/log.ts";
import { excerpt } from "../core/text.ts";

export const MAX_BODY_BYTES = 4 * 2 ** 20;

const FRAMEWORK_MESSAGES: Record<string, string> = {
  FST_ERR_CTP_INVALID_MEDIA_TYPE: "Content-Type: Send the body as application/json.",
  FST_ERR_CTP_INVALID_JSON_BODY: "The request body is not valid JSON.",
};

function explain(
  error: FastifyError,
  request: FastifyRequest,
): { status: number; message: string } | undefined {
  if (error instanceof Refusal) return error;
  if (error.code === "FST_ERR_CTP_BODY_TOO_LARGE")
    return {
      status: 413,
      message: `The request body is over the limit of ${request.routeOptions.bodyLimit / 2 ** 20} MB.`,
    };
  if (hasZodFastifySchemaValidationErrors(error)) {
    const issues = error.validation.slice(0, 5).map(({ instancePath, message }) => {
      const field = instancePath.slice(1).replaceAll("/", ".") || error.validationContext;
      return excerpt(`${field}: ${message}`, 300);
    });
    return { status: 400, message: issues.join("; ") };
  }
  const status = error.statusCode ?? 500;
  return status < 500
    ? { status, message: FRAMEWORK_MESSAGES[error.code] ?? excerpt(error.message, 300) }
    : undefined;
}

/** Every error is `{message}`. An unexpected one tells the caller nothing of what lies inside. */
export function createErrorHandler(
  log: Log,
): (error: FastifyError, request: FastifyRequest, reply: FastifyReply) => void {
  return (error, request, reply) => {
    const known = explain(error, request);
    if (!known)
      log.error(
        { route: request.routeOptions.url, error: errorOutline(error) },
        "A request failed",
      );
    const { status, message } = known ?? {
      status: 500,
      message: "Rove could not finish this request. Try again.",
    };
    // A full queue cannot say when it will have room.
    if (status === 429 && !reply.hasHeader("retry-after")) reply.header("retry-after", 5);
    // Closing on a client that is still sending would hide this answer from it.
    if (status === 413) reply.removeHeader("connection");
    reply.code(status).type("application/json").serializer(JSON.stringify).send({ message });
  };
}
