import { existsSync, rmSync } from "node:fs";

/** For an `exit` handler. A Postgres that is stopping removes files too, which ends a pass early. */
export function removeFolder(folder: string) {
  for (let pass = 0; pass < 5 && existsSync(folder); pass++) {
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
