import { queryOptions, type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { Output } from "../../core/api/client.ts";
import { type Policy, Rule } from "../../core/policy/rules.ts";
import { api } from "../app/api.ts";
import { newDraft, useDraft, useDrafts } from "../app/drafts.ts";

export type Saved = Output<"getPolicy">;
export type Checked = Output<"validatePolicy">;

/** A policy in the form in which it was last edited. Only `yaml` can hold comments. */
export type Source = Policy | { yaml: string };

/** `version` is the saved policy that the changes began from. */
export type Draft = { source: Source; version: number };

export const policyQuery = queryOptions({
  queryKey: ["policy"],
  queryFn: () => api.call("getPolicy"),
});

/** The same for equal rules, whatever the order of their keys. */
export function ruleKey(rule: Rule): string {
  return JSON.stringify(Rule.safeParse(rule).data ?? rule);
}

function isSaved(source: Source, saved: Saved): boolean {
  if ("yaml" in source) return source.yaml === saved.yaml.replaceAll("\r\n", "\n");
  const key = ({ presets, rules }: Policy): string => [...presets, ...rules.map(ruleKey)].join();
  return key(source) === key(saved);
}

/** Unsaved changes, which outlast leaving the page. Undoing them all by hand leaves no draft. */
export function usePolicyDraft(saved: Saved): {
  draft: Draft | undefined;
  change(source: Source): void;
  /** After a save. Whatever was changed while it was under way is still a draft. */
  settle(sent: Draft, version: number): void;
  discard(): void;
} {
  const [stored, store] = useDraft("policy");
  const { read } = useDrafts();
  const draft = stored && (JSON.parse(stored.text) as Draft);
  const keep = (next: Draft): void => store(newDraft(JSON.stringify(next)));
  const version = draft?.version ?? saved.version;
  return {
    draft,
    change: (source) => (isSaved(source, saved) ? store(undefined) : keep({ source, version })),
    settle(sent, version) {
      const latest = read("policy");
      const { source } = latest ? (JSON.parse(latest.text) as Draft) : sent;
      if (JSON.stringify(source) === JSON.stringify(sent.source)) store(undefined);
      else keep({ source, version });
    },
    discard: () => store(undefined),
  };
}

/** Lets typing go on: the next key replaces the query, whose signal then stops the request. */
export function pause(): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, 250));
}

/** The server's reading of a draft: both forms, and its warnings. */
export function useChecked(source: Source | undefined): UseQueryResult<Checked> {
  return useQuery({
    queryKey: ["policy-check", source],
    enabled: source !== undefined,
    gcTime: 0,
    queryFn: async ({ signal }) => {
      if (source && "yaml" in source) await pause();
      return api.call("validatePolicy", { body: source ?? {}, signal });
    },
  });
}

export function hasComments(yaml: string): boolean {
  return /(^|\s)#/m.test(yaml.replace(/"(?:[^"\\\n]|\\.)*"/g, '""'));
}
