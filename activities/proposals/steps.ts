/** Loaded on first use, so that a server without proposals starts no slower. */
export { activate, rollBack } from "./activate.ts";
export { createApprovalTools } from "./approvals.ts";
export { closeIfCancelled } from "./close.ts";
export { checkDraft } from "./manifest.ts";
export { publish } from "./publish.ts";
export { verify as release } from "./release.ts";
export { merge, review } from "./review.ts";
export { takeStep } from "./step.ts";
export { createModelTools } from "./tools.ts";
export { test } from "./trial.ts";
