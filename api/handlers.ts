import type { FastifyReply, FastifyRequest } from "fastify";
import type { z } from "zod";
import type { Output } from "../core/api/client.ts";
import type { RouteName, routes } from "../core/api/routes.ts";
import type { Identity } from "./access.ts";

type Contract<N extends RouteName> = (typeof routes)[N];

type Parsed<N extends RouteName, K extends string> =
  Contract<N> extends Record<K, infer Schema> ? Record<K, z.output<Schema>> : unknown;

export type Exchange = { request: FastifyRequest; reply: FastifyReply };

export type Handler<N extends RouteName> = (
  input: Exchange &
    Parsed<N, "params"> &
    Parsed<N, "query"> &
    Parsed<N, "body"> &
    (Contract<N>["access"] extends "open" ? unknown : { caller: Identity }),
) => Promise<Output<N> | FastifyReply>;

/** One handler for each route of a contract, no more and no fewer. */
export type Handlers<Group> = { [N in keyof Group & RouteName]: Handler<N> };

/** The body of a route that takes `fileBytes`. */
export function bytesOf({ body }: FastifyRequest): Buffer<ArrayBuffer> {
  return body instanceof Buffer ? body : Buffer.alloc(0);
}
