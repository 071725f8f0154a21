import { z } from "zod";
import { isJsonObject, type Json, segmentsOf } from "../json.ts";

export const BANNED_NAMES = ["__proto__", "prototype", "constructor"];

/** A JSON Pointer, RFC 6901. */
export const Pointer = z
  .string()
  .max(400, { abort: true })
  .regex(
    /^(\/([^/~\0\p{Cs}]|~[01])+){1,8}$/u,
    "Expected a JSON Pointer of 1 to 8 segments, such as /user/id",
  )
  .refine(
    (pointer) => !segmentsOf(pointer).some((segment) => BANNED_NAMES.includes(segment)),
    `No segment may be ${BANNED_NAMES.join(", ")}`,
  );

/** Goes through objects only. Undefined if nothing is there, which is not the same as `null`. */
export function readPointer(value: Json, pointer: string): Json | undefined {
  return segmentsOf(pointer).reduce<Json | undefined>(
    (item, key) => (isJsonObject(item) && Object.hasOwn(item, key) ? item[key] : undefined),
    value,
  );
}
