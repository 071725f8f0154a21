import { z } from "zod";
import {
  Draft,
  OverrideInput,
  Proposal,
  ProposalSettings,
  ProposalSummary,
  SettingsChange,
} from "../proposals.ts";
import { ById, Empty, Page, Paging, type Routes } from "./route.ts";

export const WEBHOOK_PATH = "/api/github/webhook";

const SettingsView = z.object({
  settings: ProposalSettings.nullable(),
  webhookUrl: z.string(),
  /** From the check that saving makes. */
  warning: z.string().optional(),
});

export const proposalRoutes = {
  listProposals: {
    method: "GET",
    path: "/api/proposals",
    summary: "List proposals, newest first; a member gets their own",
    access: "person",
    query: Paging.extend({ number: z.coerce.number<number>().int().min(1).max(1e9).optional() }),
    response: Page(ProposalSummary).extend({ isSetUp: z.boolean() }),
  },
  getProposal: {
    method: "GET",
    path: "/api/proposals/:id",
    summary: "Read a proposal, with its timeline, diff, test cases and evidence",
    access: "person",
    params: ById,
    response: Proposal,
  },
  reviseProposal: {
    method: "PUT",
    path: "/api/proposals/:id",
    summary: "Replace an unpublished proposal's draft, and ask afresh",
    access: "person",
    params: ById,
    body: Draft,
    response: Proposal,
  },
  retryProposal: {
    method: "POST",
    path: "/api/proposals/:id/retry",
    summary: "Retry a blocked proposal, or have a waiting one look again now",
    access: "person",
    params: ById,
    response: Proposal,
  },
  cancelProposal: {
    method: "POST",
    path: "/api/proposals/:id/cancel",
    summary: "Cancel a proposal, and close its pull request",
    access: "person",
    params: ById,
    response: Proposal,
  },
  overrideCases: {
    method: "POST",
    path: "/api/proposals/:id/override",
    summary: "Let a proposal past test cases that got worse or were not judged, giving a reason",
    access: "admin",
    params: ById,
    body: OverrideInput,
    response: Proposal,
  },
  rollBackProposal: {
    method: "POST",
    path: "/api/proposals/:id/rollback",
    summary: "Put back what was active before a proposal",
    access: "admin",
    params: ById,
    response: Proposal,
  },
  getProposalSettings: {
    method: "GET",
    path: "/api/proposal-settings",
    summary: "Read where proposals are published",
    access: "admin",
    response: SettingsView,
  },
  saveProposalSettings: {
    method: "PUT",
    path: "/api/proposal-settings",
    summary: "Check the token's access, and save where proposals are published",
    access: "admin",
    body: SettingsChange,
    response: SettingsView,
  },
  removeProposalSettings: {
    method: "DELETE",
    path: "/api/proposal-settings",
    summary: "Turn proposals off, and erase their token and webhook secret",
    access: "admin",
    response: SettingsView,
  },
  receiveGitHubEvent: {
    method: "POST",
    path: WEBHOOK_PATH,
    summary: "GitHub's signed events, which only make waiting proposals look again",
    access: "open",
    fileBytes: 5 * 2 ** 20,
    response: Empty,
  },
} as const satisfies Routes;
