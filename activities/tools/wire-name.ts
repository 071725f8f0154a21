import { hash } from "node:crypto";

const MAX_LENGTH = 64;
/** With no `__` in a source's name, nor `_` at its end, `source__tool` reads back in one way only. */
const PLAIN = /^[a-z][a-z\d-]*(_[a-z\d-]+)*(\/[\w-]+)?$/i;

/**
 * A tool's name in a form that every provider takes, such as `github__get_issue` for
 * `github/get_issue`. Policy, approvals and records keep the real name.
 */
export function wireName(tool: string): string {
  const name = tool.replace("/", "__");
  if (PLAIN.test(tool) && name.length <= MAX_LENGTH) return name;
  const readable = name.replace(/[^\w-]/g, "_").replace(/^(?![a-z])/i, "t");
  return `${readable.slice(0, MAX_LENGTH - 11)}_${hash("sha256", tool).slice(0, 10)}`;
}
