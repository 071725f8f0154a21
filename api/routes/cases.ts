import type { caseRoutes } from "../../core/api/cases.ts";
import { type Case, type CaseInput, maskCase } from "../../core/cases.ts";
import { maskWith } from "../../core/masking.ts";
import type { Caller } from "../../core/people.ts";
import { addCase, deleteCase, editCase } from "../../db/cases/change.ts";
import { draftCase } from "../../db/cases/draft.ts";
import { listCases, readCase } from "../../db/cases/read.ts";
import { requireConversation } from "../../db/conversations.ts";
import { readConnections, requireProfile } from "../../db/models.ts";
import { readSecrets } from "../../db/secrets.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function caseHandlers({ db, keys }: Services): Handlers<typeof caseRoutes> {
  /** For the way out as well as in, since a secret may be saved after the text that holds it. */
  const masking = async (): Promise<(text: string) => string> =>
    maskWith(await readSecrets(db, keys));

  async function accept(input: CaseInput): Promise<CaseInput> {
    requireProfile(await readConnections(db, keys), input.model);
    return maskCase(input, await masking());
  }

  async function show(viewer: Caller, id: string): Promise<Case> {
    const found = await readCase(db, viewer, id);
    const contents = maskCase(found.contents, await masking());
    return { ...found, name: contents.name, contents };
  }

  return {
    async draftCase({ caller, params }) {
      const draft = await draftCase(db, await requireConversation(db, caller.id, params.id));
      const mask = await masking();
      return { ...draft, contents: maskCase(draft.contents, mask), answer: mask(draft.answer) };
    },

    async listCases({ caller }) {
      const [cases, mask] = await Promise.all([listCases(db, caller), masking()]);
      return { items: cases.map((each) => ({ ...each, name: mask(each.name) })) };
    },

    saveCase: async ({ caller, body }) =>
      show(caller, await addCase(db, caller, await accept(body))),

    getCase: ({ caller, params }) => show(caller, params.id),

    async editCase({ caller, params: { id }, body }) {
      await editCase(db, caller, id, await accept(body));
      return show(caller, id);
    },

    async deleteCase({ caller, params }) {
      await deleteCase(db, caller, params.id);
      return {};
    },
  };
}
