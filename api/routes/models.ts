import type { modelRoutes } from "../../core/api/models.ts";
import { scrub } from "../../core/masking.ts";
import type { ModelProfile } from "../../core/models.ts";
import { readInstructions, saveInstructions } from "../../db/installation.ts";
import {
  type Profile,
  readProfiles,
  removeModel,
  saveModel,
  setDefaultModel,
  withKey,
} from "../../db/models.ts";
import { readSecrets } from "../../db/secrets.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

function withoutKey({ apiKey, ...profile }: Profile): ModelProfile {
  return { ...profile, hasKey: apiKey !== "" };
}

export function modelHandlers({ db, keys, testModel }: Services): Handlers<typeof modelRoutes> {
  return {
    listModels: async () => ({ items: (await readProfiles(db, keys)).map(withoutKey) }),

    saveModel: async ({ caller, body }) => withoutKey(await saveModel(db, keys, caller, body)),

    testModel: async ({ body }) => testModel(await withKey(db, keys, body)),

    async setDefaultModel({ caller, params }) {
      await setDefaultModel(db, caller, params.name);
      return {};
    },

    async removeModel({ caller, params }) {
      await removeModel(db, caller, params.name);
      return {};
    },

    getInstructions: async () => ({ text: await readInstructions(db) }),

    async setInstructions({ caller, body }) {
      const text = scrub(body.text, await readSecrets(db, keys));
      await saveInstructions(db, caller, text);
      return { text };
    },
  };
}
