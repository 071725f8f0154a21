import { Case, CaseDraft, CaseInput, CaseSummary } from "../cases.ts";
import { ById, Empty, Page, type Routes } from "./route.ts";

export const caseRoutes = {
  draftCase: {
    method: "GET",
    path: "/api/conversations/:id/case",
    summary: "Fill in a test case from a conversation. Nothing is saved",
    access: "person",
    params: ById,
    response: CaseDraft,
  },
  listCases: {
    method: "GET",
    path: "/api/cases",
    summary: "List the test cases, newest first; a member gets their own",
    access: "person",
    response: Page(CaseSummary),
  },
  saveCase: {
    method: "POST",
    path: "/api/cases",
    summary: "Save a test case. It is kept until it is deleted, whatever the retention",
    access: "person",
    body: CaseInput,
    status: 201,
    response: Case,
  },
  getCase: {
    method: "GET",
    path: "/api/cases/:id",
    summary: "Read a test case",
    access: "person",
    params: ById,
    response: Case,
  },
  editCase: {
    method: "PUT",
    path: "/api/cases/:id",
    summary: "Replace a test case. Verdicts that it has given stay",
    access: "person",
    params: ById,
    body: CaseInput,
    response: Case,
  },
  deleteCase: {
    method: "DELETE",
    path: "/api/cases/:id",
    summary: "Delete a test case, and the answers of its runs. Verdicts that it has given stay",
    access: "person",
    params: ById,
    response: Empty,
  },
} as const satisfies Routes;
