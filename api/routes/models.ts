import type { modelRoutes } from "../../core/api/models.ts";
import { Refusal } from "../../core/errors.ts";
import { mask } from "../../core/masking.ts";
import {
  abilitiesOf,
  ENVIRONMENT_PROFILE,
  type ModelInput,
  type ModelProfile,
} from "../../core/models.ts";
import { whyInsecure } from "../../core/settings.ts";
import { readInstructions, saveInstructions } from "../../db/installation.ts";
import {
  type Profile,
  readConnections,
  readOwnModel,
  readProfiles,
  removeModel,
  requireProfile,
  saveModel,
  saveReport,
  setDefaultModel,
  setOwnModel,
  toConnection,
} from "../../db/models.ts";
import { readSecrets } from "../../db/secrets.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

function withoutKey({ apiKey, ...profile }: Omit<Profile, "reportIsDue">): ModelProfile {
  return { ...profile, hasKey: apiKey !== "" };
}

export function modelHandlers({
  db,
  keys,
  settings,
  describeModel,
  testModel,
}: Services): Handlers<typeof modelRoutes> {
  function requireSecure({ baseUrl }: ModelInput): void {
    const insecure = whyInsecure(baseUrl, settings);
    if (insecure) throw new Refusal(400, `baseUrl: ${insecure}`);
  }

  return {
    listModels: async ({ caller }) => ({
      items: (await readProfiles(db, keys)).map(withoutKey),
      mine: await readOwnModel(db, caller.id),
    }),

    async setOwnModel({ caller, body: { model } }) {
      await setOwnModel(
        db,
        caller,
        model && requireProfile(await readConnections(db, keys), model),
      );
      return {};
    },

    async saveModel({ caller, body }) {
      if (body.name === ENVIRONMENT_PROFILE)
        throw new Refusal(
          400,
          `name: "${body.name}" is kept for the profile from OPENAI_MODEL. Choose another.`,
        );
      requireSecure(body);
      const saved = await saveModel(db, keys, caller, body);
      return withoutKey({
        ...saved,
        reported: await saveReport(db, saved, await describeModel(saved)),
      });
    },

    async testModel({ body }) {
      requireSecure(body);
      const model = await toConnection(db, keys, body);
      return testModel({
        ...model,
        ...abilitiesOf({ ...model, reported: (await describeModel(model)) ?? {} }),
      });
    },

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
      const text = mask(body.text, await readSecrets(db, keys));
      await saveInstructions(db, caller, text);
      return { text };
    },
  };
}
