import type { z } from "zod";
import { Refusal } from "../errors.ts";
import { isJsonObject } from "../json.ts";
import type { Route } from "./route.ts";
import { type RouteName, routes } from "./routes.ts";

type Part<N extends RouteName, K extends string> =
  (typeof routes)[N] extends Record<K, infer Schema> ? Record<K, z.input<Schema>> : unknown;

export type Input<N extends RouteName> = Part<N, "params"> &
  Part<N, "body"> &
  ((typeof routes)[N] extends { fileBytes: number } ? { file: Blob } : unknown) &
  Partial<Part<N, "query">> & { signal?: AbortSignal; headers?: Record<string, string> };

export type Output<N extends RouteName> = (typeof routes)[N] extends { response: infer Schema }
  ? z.output<Schema>
  : never;

type Args<N extends RouteName> = object extends Input<N> ? [input?: Input<N>] : [input: Input<N>];

export type Client = {
  /** Calls a JSON route. An error status throws a `Refusal` that carries the server's sentence. */
  call<N extends RouteName>(name: N, ...args: Args<N>): Promise<Output<N>>;
  /** The same for a stream or plain text: gives the response unread. */
  open<N extends RouteName>(name: N, ...args: Args<N>): Promise<Response>;
  url<N extends RouteName>(name: N, ...args: Args<N>): string;
};

type AnyInput = {
  params?: Record<string, string>;
  query?: Record<string, string | number | undefined>;
  body?: unknown;
  file?: Blob;
  signal?: AbortSignal;
  headers?: Record<string, string>;
};

export function createClient(origin: string, headers: Record<string, string> = {}): Client {
  function url(name: RouteName, { params = {}, query = {} }: AnyInput = {}): string {
    const path = routes[name].path.replace(/:(\w+)/g, (_, key: string) =>
      encodeURIComponent(params[key] ?? ""),
    );
    const address = new URL(path, origin);
    for (const [key, value] of Object.entries(query)) {
      if (value !== undefined) address.searchParams.set(key, String(value));
    }
    return address.href;
  }

  async function open(name: RouteName, input: AnyInput = {}): Promise<Response> {
    const { method }: Route = routes[name];
    const hasBody = input.body !== undefined;
    const response = await fetch(url(name, input), {
      method,
      headers: {
        ...headers,
        ...input.headers,
        ...(hasBody && { "content-type": "application/json" }),
        ...(input.file && { "content-type": "application/octet-stream" }),
      },
      body: hasBody ? JSON.stringify(input.body) : (input.file ?? null),
      signal: input.signal ?? null,
      // A token or password goes to this origin and no further.
      redirect: "error",
    });
    if (response.ok) return response;
    const problem: unknown = await response.json().catch(() => undefined);
    const message = isJsonObject(problem) ? problem.message : undefined;
    throw new Refusal(
      response.status,
      typeof message === "string" ? message : `${origin} answered with status ${response.status}.`,
    );
  }

  const call = async (name: RouteName, input?: AnyInput): Promise<unknown> =>
    (await open(name, input)).json();

  return { call, open, url } as Client;
}
