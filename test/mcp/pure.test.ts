import * as fc from "fast-check";
import { expect, test } from "vitest";
import { mendMessage } from "../../activities/mcp/mend.ts";
import { renderResult } from "../../activities/mcp/render.ts";
import { hideKeys } from "../../db/mcp/keys.ts";
import { secretsOf, targetFrom } from "../../db/mcp/target.ts";

test.each([
  [
    ["--api-key", "abc"],
    ["--api-key", "[secret]"],
  ],
  [
    ["--token=abc", "-e", "DB_PASSWORD=abc"],
    ["--token=[secret]", "-e", "DB_PASSWORD=[secret]"],
  ],
  [["npx -y server --token abc"], ["npx -y server --token [secret]"]],
  [
    ["Authorization: Bearer abc", "X-API-Key:abc"],
    ["Authorization: Bearer [secret]", "X-API-Key:[secret]"],
  ],
  [["postgres://app:abc@db/app"], ["postgres://app:[secret]@db/app"]],
  [["https://auth:8443/mcp?apiKey=abc&v=2"], ["https://auth:8443/mcp?apiKey=[secret]&v=2"]],
  [
    ["--no-auth", "/srv/docs", "--key-file", "/etc/a"],
    ["--no-auth", "/srv/docs", "--key-file", "/etc/a"],
  ],
])("keys in %j are hidden", (words, shown) => {
  expect(hideKeys(words).shown).toEqual(shown);
});

test.each([
  ["--header|Authorization: token %", "ghp_abcdef123"],
  ["--header|Authorization: ApiKey %", "opensesame"],
  ["--header|Authorization:%", "opensesame"],
  ["--pass|%", "hunter2222"],
  ["server --password '%' --v", "hunter2222"],
  ["-e|GITHUB_PAT=%", "abcdef123"],
  ["https://h/mcp?auth=%&v=2", "abcdef123"],
  ["https://u:%@h/?by=a@b", "p@ss1234"],
  ["postgres://u:%@h/db", "p/ss1234"],
  ["https://%@h/", "ghp_abcdef123"],
  ["--project-key|%", "plain-words-42"],
])("%s hides %s", (line, key) => {
  const { shown, keys } = hideKeys(line.replace("%", key).split("|"));
  expect([shown.join("|"), keys[0]]).toEqual([line.replace("%", "[secret]"), key]);
});

test("of the variables, only credentials and what may be one are masked everywhere", () => {
  const ordinary = {
    ...{
      GITHUB_TOOLSETS: "issues,pull_requests",
      DB_HOST: "localhost",
      PGHOST: "db.acme.test:5432",
    },
    ...{ GRAFANA_USERNAME: "grafana", GRAFANA_PASSWORD: "grafana", JIRA_PROJECT_KEY: "PAYMENTS" },
    ...{ ZONE: "us-east-1", WAIT: "300000", TOKEN_FILE: "/etc/rove/token", AUTH_MODE: "browser" },
    ...{ WIKI: "https://wiki.acme.test/ops", DB_NAME: "orders_2024", TZ: "Europe/Berlin" },
  };
  const secret = {
    ...{ API_KEY: "plain-words-42", PGPASSWORD: "sunshine", DB_PASS: "moonlight", PIN: "123456" },
    ...{ OTHER: "hunter2222", PHRASE: "correct-horse-battery", APP: "qzkfhwtbxnrm" },
    ...{
      SLACK_WEBHOOK: "https://h/a/b",
      MCP_URL: "https://h/s/a1b2c3d4e5f6g7",
      DB_URL: "pg://u:in-url@h",
    },
  };
  const args = ["--project-key", "PAYMENTS", "postgres://orders:orders@db/app"];
  expect(secretsOf(targetFrom({ command: "a", args, env: { ...ordinary, ...secret } }))).toEqual([
    ...Object.values(secret),
    "in-url",
  ]);
});

test("words that only look like keys are not taken for secrets, which would mask them everywhere", () => {
  expect(hideKeys(["--auth", "browser", "--no-token", "docs", `Bearer $\{TOKEN}`]).keys).toEqual(
    [],
  );
});

test("secrets stay while the program does, and never follow another", () => {
  const saved = targetFrom({ command: "a", args: ["--token", "in-args"], env: { KEY: "in-env" } });
  const shown = { command: "a", args: ["--token", "[secret]"], env: { KEY: null } };
  expect(targetFrom(shown, saved)).toEqual(saved);
  expect(targetFrom({}, saved)).toEqual(saved);
  expect(secretsOf(targetFrom({ args: ["other"] }, saved))).toEqual([]);
  expect(() => targetFrom({ command: "b" }, saved)).toThrow("Enter the key again");
  expect(() => targetFrom({ ...shown, args: [] }, saved)).toThrow("env.KEY");
});

test("each kind of content becomes text, and structured content is not given twice", () => {
  const content = [
    { type: "text", text: '{ "a": 1 }' },
    { type: "audio", mimeType: "audio/wav", data: "AAAA" },
    { type: "resource_link", name: "Log", uri: "file:///log" },
    { type: "resource", resource: { uri: "file:///a", text: "Words" } },
    { type: "resource", resource: { uri: "file:///b", blob: "AAAA" } },
  ];
  expect(renderResult({ content, structuredContent: { a: 1 } }).split("\n")).toEqual([
    '{ "a": 1 }',
    "[audio, audio/wav, 3 bytes, not shown]",
    "[link, Log, file:///log]",
    "[resource, file:///a]",
    "Words",
    "[resource, file:///b, 3 bytes, not shown]",
  ]);
  expect(renderResult({ structuredContent: [1] })).toBe("[1]");
});

test("a result's text is kept whatever else it holds", async () => {
  await fc.assert(
    fc.property(fc.array(fc.jsonValue()), fc.jsonValue(), (others, structuredContent) => {
      const content = [...others, { type: "text", text: "It ran" }];
      expect(renderResult({ content, structuredContent })).toContain("It ran");
    }),
    { seed: 5 },
  );
});

test("an answer that strays from the protocol is still one, and its long numbers stay exact", () => {
  const mended = (rest) => JSON.parse(mendMessage(`{"jsonrpc":"2.0","id":1,${rest}}`));
  const answer = (rest) => ({ jsonrpc: "2.0", id: 1, ...rest });
  expect(mended('"result":{"_meta":null},"error":null')).toEqual(answer({ result: {} }));
  expect(mended('"error":"No"')).toEqual(answer({ error: { code: -32603, message: "No" } }));
  const exact = '{"ids":[1234567890123456789,-9007199254740993,1.5]}';
  expect(renderResult(mended(`"result":{"structuredContent":${exact}}`).result)).toBe(exact);
});
