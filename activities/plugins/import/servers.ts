import { unescape as unescapeUrl } from "node:querystring";
import { canonicalJson, isJsonObject, type Json, type JsonObject } from "../../../core/json.ts";
import type { Secret } from "../../../core/plugins/fields.ts";
import { MAX_COUNT, MAX_LENGTH } from "../../../core/plugins/limits.ts";
import type { Manifest } from "../../../core/plugins/manifest.ts";
import { FailedCheck } from "../../../core/plugins/release.ts";
import { overLimit } from "../../../core/text.ts";
import { sha256 } from "../../github/git.ts";
import { textOf, toSlug } from "./about.ts";
import { itemsOf, type Layout, resolvePath } from "./layout.ts";
import { isUnusable, readObject, type Source, shown, Unusable } from "./source.ts";

type Listed = { file: string; name: string; config: Json };

const KNOWN_KEYS = ["type", "url", "headers"];
const CREDENTIAL = /(authorization|cookie|token|secret|password|(^|[_-]|api|access)key)$/i;
/** `${NAME}` or `${NAME:-default}`. */
const VARIABLE = /\$\{([^{}]{1,200}?)(?::-([^{}]{0,2000}))?\}/g;

const secretKey = (variable: string): string => `token-${sha256(variable).slice(0, 16)}`;
const objectOf = (value: Json | undefined): JsonObject => (isJsonObject(value) ? value : {});

/** The manifest's own come first, so that they win over the default file's. */
async function listServers(source: Source, layout: Layout): Promise<Listed[]> {
  const { format, base } = layout;
  const declared = itemsOf(layout, "mcpServers").map((item) =>
    typeof item === "string" ? resolvePath(source, layout, item) : item,
  );
  const usesDefault = format === "claude-code" || (format === "cursor" && declared.length === 0);
  const usual = usesDefault
    ? source.find(base + (format === "cursor" ? "mcp.json" : ".mcp.json"))
    : undefined;
  const lists: Listed[][] = [];
  for (const item of new Set([...declared, ...(usual ? [usual.path] : [])])) {
    const file = typeof item === "string" ? item : layout.file;
    const entry = typeof item === "string" && source.find(item);
    const content = entry ? await source.use(entry, readObject) : item;
    if (isJsonObject(content)) {
      // Many plugins leave the wrapper out.
      const { $schema, ...servers } = isJsonObject(content.mcpServers)
        ? content.mcpServers
        : content;
      lists.push(Object.entries(servers).map(([name, config]) => ({ file, name, config })));
    } else if (!entry) {
      const what = typeof item === "string" ? item : `${file}: mcpServers`;
      source.leaveOut(what, "It is named under mcpServers, and is neither a file nor a map.");
    }
  }
  return lists.flat();
}

function declarationsOf({ format, declared }: Layout): JsonObject {
  return objectOf(
    format === "cursor" ? objectOf(declared.variables).properties : declared.userConfig,
  );
}

/** What `${reference}` names. Claude Code also reads the environment, which needs no declaration. */
function lookUp(
  layout: Layout,
  reference: string,
): { name: string; declaration: JsonObject | undefined } {
  const name = reference.replace(/^(user_config\.|env:)/, "");
  const declarations = declarationsOf(layout);
  if (layout.format === "claude-code" && !reference.startsWith("user_config."))
    return { name, declaration: {} };
  return {
    name,
    declaration: Object.hasOwn(declarations, name) ? objectOf(declarations[name]) : undefined,
  };
}

/** A published token is everyone's. No message quotes it. */
function refuseLiteralTokens({ file, name, config }: Listed): void {
  const { url, headers } = objectOf(config);
  const address = URL.parse(textOf(url));
  const values = [...Object.entries(objectOf(headers)), ...(address?.searchParams ?? [])]
    .flatMap(([key, value]) => (CREDENTIAL.test(key) ? textOf(value) : []))
    .concat(address?.password ? unescapeUrl(address.password) : []);
  const isLiteral = (value: string): boolean =>
    /\w/.test(value.replace(VARIABLE, "$2").replace(/^(bearer|basic|token|api-?key)\b/i, ""));
  if (values.some(isLiteral)) {
    const problem = `The server ${shown(name, 80)} has a literal token. Revoke it, and use a variable, as in "Bearer \${TOKEN}".`;
    throw new FailedCheck("token", `${shown(file)}: ${problem}`);
  }
}

function readUrl(layout: Layout, given: string, mayUseHttp: (url: string) => boolean): string {
  if (given.length > MAX_LENGTH.url)
    throw new Unusable(overLimit("Its address", MAX_LENGTH.url, "characters"));
  const text = given.replace(VARIABLE, (_all, reference: string, fallback: string | undefined) => {
    const { name, declaration } = lookUp(layout, reference);
    const value = fallback ?? textOf(declaration?.default);
    if (value === "" || declaration?.sensitive || CREDENTIAL.test(name))
      throw new Unusable(`Its address depends on ${name}. Add it yourself under MCP servers.`);
    return value;
  });
  const url = /^https?:\/\/[!-~]+$/i.test(text) && text.length <= MAX_LENGTH.url && URL.parse(text);
  if (!url || url.username || url.password || text.includes("${"))
    throw new Unusable("It has no address such as https://example.com/mcp.");
  if (url.protocol === "http:" && !mayUseHttp(text))
    throw new Unusable("Its address is plain HTTP.");
  return text;
}

function readSecret(layout: Layout, headers: JsonObject): Secret | undefined {
  // Another header may be what makes a server read-only, so none is dropped.
  const other = Object.keys(headers).find((key) => key.toLowerCase() !== "authorization");
  if (other !== undefined)
    throw new Unusable(`It needs the header ${other}, and a plugin can send only a bearer token.`);
  const [value] = Object.values(headers);
  if (value === undefined) return undefined;
  const reference = /^bearer +\$\{([\w.:-]{1,200}?)(?::-)?\}$/i.exec(textOf(value))?.[1];
  if (!reference) throw new Unusable(`Its Authorization header is not like "Bearer \${TOKEN}".`);
  const { name, declaration } = lookUp(layout, reference);
  if (!declaration) throw new Unusable(`Its token ${name} is not declared in ${layout.file}.`);
  const label = shown(textOf(declaration.title), 80) || shown(name, 80) || "Token";
  return { key: secretKey(name), label, required: true };
}

export async function importServers(
  source: Source,
  layout: Layout,
  mayUseHttp: (url: string) => boolean,
): Promise<Pick<Manifest, "servers" | "secrets" | "capabilities">> {
  const servers: Manifest["servers"] = [];
  const secrets = new Map<string, Secret>();
  const taken = new Map<string, string>();

  function add({ file, name, config: given }: Listed): void {
    const config = objectOf(given);
    const type = textOf(config.type) || (config.command ? "stdio" : "http");
    if (type === "stdio")
      throw new Unusable("It is a local program (stdio), and Rove runs nothing that it imports.");
    if (!/^(streamable[-_]?)?http$/i.test(type))
      throw new Unusable(`Its transport is ${type}, and a plugin's must be streamable HTTP.`);
    if (config.disabled === true || config.enabled === false)
      throw new Unusable("It is switched off.");
    const id = toSlug(name, "server") || "server";
    if (taken.get(id) === canonicalJson(config)) return;
    if (taken.has(id)) throw new Unusable(`Another server is also named ${id}.`);
    if (servers.length === MAX_COUNT.servers)
      throw new Unusable(overLimit("With it, the plugin", MAX_COUNT.servers, "servers"));
    const url = readUrl(layout, textOf(config.url), mayUseHttp);
    refuseLiteralTokens({ file, name, config: { url } });
    const secret = readSecret(layout, objectOf(config.headers));
    taken.set(id, canonicalJson(config));
    servers.push({ id, name: shown(name, 80) || id, url, ...(secret && { secret: secret.key }) });
    if (secret) secrets.set(secret.key, secret);
    for (const key of Object.keys(config).filter((each) => !KNOWN_KEYS.includes(each)))
      source.leaveOut(`${file}: ${name}.${key}`, "Rove does not know this key.");
  }

  for (const server of await listServers(source, layout)) {
    refuseLiteralTokens(server);
    try {
      add(server);
    } catch (error) {
      if (!isUnusable(error)) throw error;
      source.leaveOut(`${server.file}: ${server.name}`, error.message);
    }
  }
  for (const name of Object.keys(declarationsOf(layout)))
    if (!secrets.has(secretKey(name)))
      source.leaveOut(
        `${layout.file}: ${name}`,
        "Rove asks only for the tokens of the servers that it imports.",
      );
  return {
    servers,
    secrets: [...secrets.values()],
    capabilities: servers.map(({ id }) => `mcp:${id}`),
  };
}
