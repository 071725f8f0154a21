/** What each release leaves for later builds. `ROVE_RECORD_RELEASE=1 npm test -- test/replay/record` writes it. */
import { join } from "node:path";

export const HISTORIES = join(import.meta.dirname, "histories");
export const DATABASES = join(import.meta.dirname, "databases");

/** In every saved database's vault. */
export const SOURCE_TOKEN = "a-source-token-from-an-earlier-release";
