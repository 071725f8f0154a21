export { approval } from "./approval.ts";
export { delivery, intake } from "./channels.ts";
export { discovery } from "./discovery.ts";
export { indexing } from "./indexing.ts";
export { proposal } from "./proposal.ts";
export { reconcile } from "./reconcile.ts";
export { resume } from "./resume.ts";
export { retention } from "./retention.ts";
export { turn } from "./turn.ts";
