import type { attachmentRoutes } from "../../core/api/conversations.ts";
import { readAttachment } from "../../core/attachments.ts";
import { Refusal } from "../../core/errors.ts";
import { maskWith } from "../../core/masking.ts";
import { abilitiesOf } from "../../core/models.ts";
import { findAttachment, saveAttachment } from "../../db/attachments.ts";
import { requireConversation } from "../../db/conversations.ts";
import { defaultModelFor, readProfiles } from "../../db/models.ts";
import { readSecrets } from "../../db/secrets.ts";
import { bytesOf, type Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function attachmentHandlers({ db, keys }: Services): Handlers<typeof attachmentRoutes> {
  /** An image that the model would never see is refused, rather than silently left out. */
  async function requireVision(
    personId: string,
    chosen: string | null,
    file: string,
  ): Promise<void> {
    const profiles = await readProfiles(db, keys);
    const name = chosen ?? (await defaultModelFor(db, personId, profiles));
    const profile = profiles.find((each) => each.name === name);
    if (profile && abilitiesOf(profile).images) return;
    const model = profile ? `the model "${profile.name}"` : "this conversation's model";
    throw new Refusal(
      400,
      `${file} is an image, and ${model} is not known to take images. Pick another with /model, or have an admin turn images on in its profile.`,
    );
  }

  return {
    async uploadAttachment({ caller, params, query, request }) {
      const { id, model } = await requireConversation(db, caller.id, params.id);
      const mask = maskWith(await readSecrets(db, keys));
      const name = mask(query.name);
      const data = bytesOf(request);
      const content = readAttachment(name, data);
      if (content.kind === "image") await requireVision(caller.id, model, name);
      else content.text = mask(content.text);
      return saveAttachment(db, id, { name, data, content });
    },

    async downloadAttachment({ caller, params, reply }) {
      const { id } = await requireConversation(db, caller.id, params.id);
      const file = await findAttachment(db, id, params.attachmentId);
      if (!file) throw new Refusal(404, "This conversation has no such file.");
      const name = encodeURIComponent(file.name).replace(
        /['()*]/g,
        (mark) => `%${mark.charCodeAt(0).toString(16)}`,
      );
      // Whatever a text file is called, it is never served as a page or a script.
      return reply
        .type(file.mediaType ?? "text/plain; charset=utf-8")
        .header(
          "content-disposition",
          `${file.mediaType ? "inline" : "attachment"}; filename*=UTF-8''${name}`,
        )
        .send(file.data);
    },
  };
}
