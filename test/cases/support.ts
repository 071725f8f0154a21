import type { ModelRequest } from "../support/model-server.ts";
import { command } from "../support/model-server.ts";

export const PROMPT = "Why is the disk full?";

export const caseOf = (more = {}) => ({
  name: "Full disk",
  model: "scripted",
  prompt: PROMPT,
  recordings: [{ tool: "run_command", input: { command: "df -h" }, output: "/var/log 98%" }],
  toolsCalled: ["run_command"],
  textPresent: ["/var/log"],
  ...more,
});

export const isCase = ({ messages }: ModelRequest) => messages[1].content.startsWith(PROMPT);
export const has = ({ messages }: ModelRequest, skill: string) =>
  messages[0].content.includes(`- ${skill}:`);

/** A model that loads this skill if it is offered, runs the command in it or else `df -h`, and reports the result. */
export const obeying = (skill: string) => (request: ModelRequest) => {
  if (!isCase(request)) return "OK.";
  const last = request.messages.at(-1);
  if (last.role === "user" && has(request, skill))
    return { calls: [{ name: "load_skill", arguments: { name: skill } }] };
  if (last.role === "tool" && !last.content.startsWith("[The skill"))
    return `I found: ${last.content}`;
  const line = /^Run (.*)\.$/m.exec(last.content)?.[1] ?? "df -h";
  return { calls: [command(line, { reason: "To see what is full" })] };
};
