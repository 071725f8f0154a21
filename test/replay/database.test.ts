import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { SILENT } from "../../cli/serve/reach.ts";
import { createClient } from "../../core/api/client.ts";
import { openBackup } from "../../db/backup/file.ts";
import { findClientPrograms, load } from "../../db/backup/programs.ts";
import { openDatabase } from "../../db/database.ts";
import { readSecrets } from "../../db/secrets.ts";
import { approve } from "../support/chat.ts";
import { startGitHub } from "../support/github.ts";
import {
  createDatabase,
  eventually,
  MODEL_KEY,
  SECRET,
  signIn,
  startRove,
} from "../support/rove.ts";
import { DATABASES, SOURCE_TOKEN } from "./fixtures.ts";

// Loaded as it is, since this is an upgrade: `rove restore` would void the approval.
test.each(readdirSync(DATABASES))(
  "the database in %s opens on this build, and its approval finishes",
  async (name) => {
    await using backup = await openBackup(join(DATABASES, name));
    expect(backup.isMadeWith(SECRET)).toBe(true);
    const DATABASE_URL = await createDatabase();
    await load(
      await findClientPrograms(backup.facts.pgDump),
      DATABASE_URL,
      backup.archive(),
      new AbortController().signal,
    );
    const rove = await startRove({
      env: { DATABASE_URL, ...(await startGitHub()).env },
      setUp: false,
    });
    const api = createClient(rove.url, { cookie: await signIn(rove.url), origin: rove.url });

    const db = openDatabase(DATABASE_URL, SECRET, SILENT);
    onTestFinished(() => db.destroy());
    const keys = { secret: SECRET, settingSecrets: [], environmentModel: undefined };
    expect(await readSecrets(db, keys)).toEqual(expect.arrayContaining([MODEL_KEY, SOURCE_TOKEN]));

    await api.call("saveModel", { body: rove.profile });
    const { items } = await api.call("listApprovals", { query: { status: "pending" } });
    expect(items).toHaveLength(1);
    const { conversationId: id } = await approve(api, items[0]);
    await eventually(async () => {
      const events = await api.call("listEvents", { params: { id }, query: { follow: "false" } });
      expect(events.items.at(-1)).toMatchObject({ type: "turn.finished", reason: "answered" });
    });
    expect(await rove.marks(id)).toEqual(["waited"]);
    expect(await api.call("verifyAudit")).toMatchObject({ ok: true });
  },
);
