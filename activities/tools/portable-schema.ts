import type { JsonObject } from "../../core/json.ts";

export function portableSchema(schema: JsonObject): JsonObject {
  return schema;
}
