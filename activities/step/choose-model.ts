import { abilitiesOf, type ModelConnection } from "../../core/models.ts";
import { whyInsecure } from "../../core/settings.ts";
import { defaultModelFor, type Profile, readProfiles, saveReport } from "../../db/models.ts";
import { type Attempt, pinModel } from "../../db/steps.ts";
import { describeModel } from "../models/index.ts";
import { ModelError } from "../models/model.ts";
import type { Basics } from "../services.ts";

/** The turn's profile, which its conversation keeps from then on. */
export async function chooseModel(
  basics: Basics,
  attempt: Attempt,
  profiles: Profile[],
): Promise<ModelConnection> {
  const model = await connectionFor(basics, attempt.authorId, attempt.model, profiles);
  if (attempt.model === null) await pinModel(basics.db, attempt, model.name);
  return model;
}

/** The chosen profile with its abilities, or else the person's default. If the chosen one is gone, no other is used in its place. */
export async function connectionFor(
  { db, keys, settings }: Basics,
  personId: string,
  chosen: string | null,
  known?: Profile[],
): Promise<ModelConnection> {
  const profiles = known ?? (await readProfiles(db, keys));
  const name = chosen ?? (await defaultModelFor(db, personId, profiles));
  if (name === undefined) {
    const fix =
      profiles.length > 0
        ? "No model is chosen. Pick one with /model."
        : "No model is connected. An admin can connect one in the model settings.";
    throw new ModelError("lasting", fix);
  }
  const profile = profiles.find((each) => each.name === name);
  if (!profile)
    throw new ModelError(
      "lasting",
      `The model profile "${name}" was removed. Pick another with /model, then retry.`,
    );
  const insecure = whyInsecure(profile.baseUrl, settings);
  if (insecure) throw new ModelError("lasting", insecure);

  const reported = profile.reportIsDue
    ? await saveReport(db, profile, await describeModel(profile))
    : profile.reported;
  return { ...profile, ...abilitiesOf({ ...profile, reported }) };
}
