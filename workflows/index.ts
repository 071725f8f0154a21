export { approval } from "./approval.ts";
export { reconcile } from "./reconcile.ts";
export { turn } from "./turn.ts";
