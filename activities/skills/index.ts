import type { Db } from "../../db/database.ts";
import type { Source } from "../tools/catalog.ts";

export function skillSource(_db: Db): Source {
  return async () => ({});
}
