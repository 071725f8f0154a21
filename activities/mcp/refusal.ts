import { extractWWWAuthenticateParams } from "@modelcontextprotocol/sdk/client/auth.js";
import { isJsonObject, type JsonObject, parseJson } from "../../core/json.ts";
import { Failure } from "./failure.ts";
import { watched } from "./fetch.ts";

/** A response whose status is not a success. */
export type Refused = {
  response: Response;
  text: string;
  said: string | undefined;
  /** Only a call does harm if it is repeated, or is wrongly said not to have run. */
  isCall: boolean;
  /** Whether it is a JSON-RPC answer to this very request, which the tool itself may have given. */
  isAnswer: boolean;
};

/** What a gate in front of the tools says. Any other status may come after the work. */
const TURNED_AWAY = [
  301, 307, 308, 401, 403, 405, 406, 407, 411, 413, 414, 415, 421, 426, 429, 431,
];

const NO_SESSION =
  /\b(no|unknown|invalid|missing|expired)\b[\w -]{0,20}session|session.{0,60}(not found|not exist|unknown|invalid|expired|terminated|required)|not initialized/i;

function objectIn(text: unknown): JsonObject {
  const value = typeof text === "string" ? parseJson(text) : undefined;
  return isJsonObject(value) ? value : {};
}

export async function readRefused(response: Response, sent: RequestInit["body"]): Promise<Refused> {
  const text = await watched(response).text();
  const [request, body] = [objectIn(sent), objectIn(text)];
  const { message } = isJsonObject(body.error) ? body.error : body;
  return {
    response,
    text,
    said: typeof message === "string" ? message : undefined,
    isCall: request.method === "tools/call",
    isAnswer:
      body.jsonrpc === "2.0" && body.id === request.id && ("error" in body || "result" in body),
  };
}

/** The specification says 404, and servers modelled on the reference one say 400. */
export function deniesSession({ response: { status }, text, isAnswer }: Refused): boolean {
  if (status === 404 && !isAnswer) return true;
  return (status === 404 || status === 400) && NO_SESSION.test(text);
}

/** A tool may pass on the 401 of a service behind it, but not with a challenge. */
export function deniesToken({ response, isCall, isAnswer }: Refused): boolean {
  if (response.status === 403)
    return extractWWWAuthenticateParams(response).error === "insufficient_scope";
  const isToolsOwn = isCall && isAnswer && !response.headers.has("www-authenticate");
  return response.status === 401 && !isToolsOwn;
}

/** A gateway that has lost sight of the server says these, whatever its body. */
export function isLost({ response: { status } }: Refused): boolean {
  return status >= 500 || status === 408;
}

export function failureOf(refused: Refused, hasToken: boolean): Failure {
  const { response, said, isCall } = refused;
  const { status } = response;
  if (deniesToken(refused)) {
    if (hasToken) return new Failure("not-sent", `It refused the token (HTTP ${status}).`);
    const { resourceMetadataUrl, scope } = extractWWWAuthenticateParams(response);
    const challenge = { resourceMetadataUrl: resourceMetadataUrl?.href, scope };
    const what = status === 401 ? "sign in" : "sign in again, with more access";
    return new Failure("not-sent", `It needs an admin to ${what}.`, { challenge });
  }
  const hint =
    !isCall && (status === 404 || status === 405)
      ? " Check that the address is its Streamable HTTP endpoint."
      : "";
  return new Failure(
    isLost(refused) || (isCall && !TURNED_AWAY.includes(status)) ? "lost" : "not-sent",
    `It answered HTTP ${status}.${hint}${said ? ` It said: ${said}` : ""}`,
  );
}
