import type { modelRoutes } from "../../core/api/models.ts";
import { scrub } from "../../core/masking.ts";
import type { ModelProfile } from "../../core/models.ts";
import { readInstructions, saveInstructions } from "../../db/installation.ts";
import {
  type Profile,
  readProfiles,
  readSecrets,
  removeModel,
  saveModel,
  setDefaultModel,
  withKey,
} from "../../db/models.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

function withoutKey({ apiKey, ...profile }: Profile): ModelProfile {
  return { ...profile, hasKey: apiKey !== "" };
}

export function modelHandlers({ db, keys, testModel }: Services): Handlers<typeof modelRoutes> {
  return {
    listModels: async () => ({ items: (await readProfiles(db, keys)).map(withoutKey) }),

    saveModel: async ({ body }) => withoutKey(await saveModel(db, keys, body)),

    testModel: async ({ body }) => testModel(await withKey(db, keys, body)),

    async setDefaultModel({ params }) {
      await setDefaultModel(db, params.name);
      return {};
    },

    async removeModel({ params }) {
      await removeModel(db, params.name);
      return {};
    },

    getInstructions: async () => ({ text: await readInstructions(db) }),

    async setInstructions({ body }) {
      const text = scrub(body.text, await readSecrets(db, keys));
      await saveInstructions(db, text);
      return { text };
    },
  };
}
