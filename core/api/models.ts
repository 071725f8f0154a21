import { z } from "zod";
import { ModelInput, ModelName, ModelProfile } from "../models.ts";
import { Empty, Page, type Routes } from "./route.ts";

const ByName = z.object({ name: ModelName });
const Instructions = z.object({ text: z.string().max(20_000) });

export const modelRoutes = {
  listModels: {
    method: "GET",
    path: "/api/models",
    summary:
      "List the model profiles. `mine` is the caller's own default, which may name one that was removed",
    access: "person",
    response: Page(ModelProfile).extend({ mine: z.string().nullable() }),
  },
  setOwnModel: {
    method: "PUT",
    path: "/api/me/model",
    summary: "Pick the profile for the caller's new conversations; null for the company's default",
    access: "person",
    body: z.object({ model: ModelName.nullable() }),
    response: Empty,
  },
  saveModel: {
    method: "POST",
    path: "/api/models",
    summary: "Add or replace a profile. The first one becomes the default",
    access: "admin",
    body: ModelInput,
    response: ModelProfile,
  },
  testModel: {
    method: "POST",
    path: "/api/models/test",
    summary: "Ask a model for a short reply, saving nothing",
    access: "admin",
    body: ModelInput,
    response: z.object({ ok: z.boolean(), message: z.string() }),
  },
  setDefaultModel: {
    method: "POST",
    path: "/api/models/:name/default",
    summary: "Make a profile the company's default",
    access: "admin",
    params: ByName,
    response: Empty,
  },
  removeModel: {
    method: "DELETE",
    path: "/api/models/:name",
    summary: "Remove a profile and its key. Conversations stay",
    access: "admin",
    params: ByName,
    response: Empty,
  },
  getInstructions: {
    method: "GET",
    path: "/api/instructions",
    summary: "Read the company's system instructions",
    access: "admin",
    response: Instructions,
  },
  setInstructions: {
    method: "PUT",
    path: "/api/instructions",
    summary: "Replace the company's system instructions, which follow Rove's own",
    access: "admin",
    body: Instructions,
    response: Instructions,
  },
} as const satisfies Routes;
