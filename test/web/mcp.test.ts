import { expect, test } from "vitest";
import { draftOf, schemaOf } from "../../web/mcp/server-fields.ts";

const local = {
  name: "db",
  url: null,
  command: "sh",
  args: ["-c", "a\nb", ""],
  envNames: ["KEY"],
  plainEnv: { MODE: "" },
};
const submit = (server, changes = {}) =>
  schemaOf({ ...draftOf(server), ...changes }, server).safeParse({});

test("a form that is saved untouched changes nothing", () => {
  const { name, command, args, plainEnv } = local;
  expect(submit(local).data).toEqual({ name, command, args, env: { KEY: null }, plainEnv });
  const remote = { name, url: "https://a.test/", args: [], plainEnv: {}, hasToken: true };
  expect(submit(remote).data).toEqual({ name, url: remote.url, clientId: "", clientSecret: "" });
});

test.each([
  [{ args: "other" }, "Enter the value of KEY"],
  [
    { variables: [{ name: "KEY", saved: "KEY", value: "", secret: false }] },
    "Enter the value of KEY",
  ],
  [
    { variables: [true, false].map((secret) => ({ name: "A", value: "1", secret })) },
    "A is there twice",
  ],
  [{ variables: [{ name: "", value: "1", secret: true }] }, "A name has letters"],
])("no variable is lost without a word: %j", (changes, message) => {
  expect(submit(local, changes).error.issues[0]).toMatchObject({
    path: ["env"],
    message: expect.stringContaining(message),
  });
});
