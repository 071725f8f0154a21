import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { createCli } from "../support/cli.ts";

test("bash completes commands, options and their values from the command tree", async () => {
  const { stdout: script } = await createCli().run("completion", "bash");
  const offered = (...words) =>
    execFileSync("bash", ["-s", "--", "rove", ...words], {
      input: `${script}\nCOMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _rove; echo "\${COMPREPLY[*]}"`,
      encoding: "utf8",
    }).trim();
  expect(offered("appr")).toBe("approvals approve");
  expect(offered("--tr")).toBe("--trust");
  expect(offered("auth", "s")).toBe("set status");
  expect(offered("auth", "set", "local", "--kind", "list", "--key")).toBe("--key-stdin --key-env");
  expect(offered("usage", "--by", "")).toBe("day person channel model");
  expect(offered("chat", "--file", "")).toBe("");
});

test("a mistyped command or a misplaced option starts no chat", async () => {
  const cli = createCli();
  const [mistyped, misplaced] = await Promise.all([
    cli.run("--trust", "aprovals"),
    cli.run("-p", "Hi", "chat"),
  ]);
  expect(mistyped).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/unknown command 'aprovals'\n.*approvals/),
  });
  expect(misplaced).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("after the command"),
  });
});
