import { expect, test } from "vitest";
import { endpointOf } from "../../core/models.ts";
import { parseSettings, whyInsecure } from "../../core/settings.ts";

test.each([
  [
    "openai",
    "https://a.example/v1",
    ["", "/", "/chat/completions", "/chat/completions/"],
    "https://a.example/v1/chat/completions",
  ],
  [
    "openai",
    "http://localhost:11434",
    ["/v1", "/api/chat"],
    "http://localhost:11434/v1/chat/completions",
  ],
  [
    "openai",
    "https://a.example/openai/deployments/d",
    ["?api-version=1", "/chat/completions?api-version=1"],
    "https://a.example/openai/deployments/d/chat/completions?api-version=1",
  ],
  [
    "ollama",
    "HTTP://Localhost:11434",
    ["", "/", "/api", "/api/chat", "/api/chat/", "/v1", "/v1/chat/completions"],
    "http://localhost:11434/api/chat",
  ],
  [
    "anthropic",
    "https://a.example/proxy",
    ["", "/", "/v1", "/v1/messages", "/v1/chat/completions"],
    "https://a.example/proxy/v1/messages",
  ],
])("a %s address pasted as %s with any of %j is called at %s", (kind, start, endings, endpoint) => {
  for (const ending of endings) expect(endpointOf(kind, start + ending)).toBe(endpoint);
});

test("plain HTTP is for loopback and listed hosts alone", () => {
  const settings = parseSettings({ ROVE_ALLOWED_PRIVATE_HOSTS: "GPU.internal, box.internal:8000" });
  const allows = (url) => whyInsecure(url, settings) === undefined;
  expect(
    [
      "https://a.example",
      "http://localhost:1",
      "http://127.0.0.2",
      "http://[::1]",
      "http://gpu.internal:1",
      "http://box.internal:8000",
    ].filter((url) => !allows(url)),
  ).toEqual([]);
  expect(
    [
      "http://a.example",
      "http://localhost.example",
      "http://127.0.0.1.example",
      "http://box.internal",
      "http://x.gpu.internal",
    ].filter(allows),
  ).toEqual([]);
  expect(() => parseSettings({ OPENAI_MODEL: "m", OPENAI_BASE_URL: "http://a.example" })).toThrow(
    "OPENAI_BASE_URL: Use HTTPS",
  );
  expect(() => parseSettings({ ROVE_ALLOWED_PRIVATE_HOSTS: "http://gpu.internal" })).toThrow(
    "must list hosts",
  );
});
