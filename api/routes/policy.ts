import type { Output } from "../../core/api/client.ts";
import type { policyRoutes } from "../../core/api/policy.ts";
import { Refusal } from "../../core/errors.ts";
import { mask } from "../../core/masking.ts";
import { denyIfNeverOpen, judge } from "../../core/policy/judge.ts";
import { findWarnings } from "../../core/policy/warnings.ts";
import { listAccounts } from "../../db/people.ts";
import {
  type PolicySource,
  readGate,
  readPolicySource,
  savePolicy,
  setFreeze,
} from "../../db/policy.ts";
import { readSecrets } from "../../db/secrets.ts";
import { refreshApprovals } from "../decide.ts";
import type { Handlers } from "../handlers.ts";
import { readDraft, toYaml } from "../policy-source.ts";
import type { Services } from "../services.ts";

export function policyHandlers(services: Services): Handlers<typeof policyRoutes> {
  const { db, keys, settings, listTools, describeCall } = services;

  async function describe({ policy, yaml }: PolicySource): Promise<Output<"validatePolicy">> {
    const people = (await listAccounts(db)).filter(({ active }) => active);
    const warnings = findWarnings(policy, {
      tools: await listTools(),
      people,
      approvalSeconds: settings.ROVE_APPROVAL_SECONDS,
    });
    return { ...policy, yaml: yaml || toYaml(policy), warnings };
  }

  return {
    async getPolicy() {
      const source = await readPolicySource(db);
      return { ...(await describe(source)), version: source.version };
    },

    async setPolicy({ caller, body: { version: expected, ...draft } }) {
      const source = readDraft(draft);
      if (mask(source.yaml, await readSecrets(db, keys)) !== source.yaml) {
        throw new Refusal(
          400,
          "The policy holds one of Rove's own secrets. Take it out: rules are shown to people.",
        );
      }
      const version = await savePolicy(db, caller, source, expected);
      await refreshApprovals(services);
      return { ...(await describe(source)), version };
    },

    validatePolicy: ({ body }) => describe(readDraft(body)),

    async checkPolicy({
      caller,
      body: { tool, input, role = caller.role, channel = caller.channel, draft },
    }) {
      if (caller.role !== "admin" && (draft || role !== caller.role)) {
        throw new Refusal(403, "Only an admin can try a draft or another role.");
      }
      const { policy } = draft ? readDraft(draft) : await readGate(db);
      // A rule can be written, and tried, before its tool is connected.
      const subject = (await listTools()).some(({ name }) => name === tool)
        ? (await describeCall(tool, input)).action.subject
        : { tool, input };
      return denyIfNeverOpen(judge(policy, subject, { role, channel }), new Date());
    },

    getFreeze: async () => (await readGate(db)).freeze,

    async setFreeze({ caller, body: { frozen, reason = "" } }) {
      if (!frozen && caller.role !== "admin")
        throw new Refusal(403, "Only an admin can lift the freeze.");
      return setFreeze(db, caller, frozen, mask(reason, await readSecrets(db, keys)) || undefined);
    },
  };
}
