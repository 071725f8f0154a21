import { z } from "zod";
import { StartError } from "./errors.ts";
import {
  ApiKey,
  baseUrlOf,
  ENVIRONMENT_PROFILE,
  type ModelConnection,
  PastedUrl,
} from "./models.ts";

const LOOPBACK_HOSTS = ["localhost", "127.0.0.1", "[::1]"];

export function isLoopback(url: string): boolean {
  return LOOPBACK_HOSTS.includes(new URL(url).hostname);
}

/** An origin to which sign-ins and tokens can safely travel. */
export const Origin = z
  .url({
    protocol: /^https?$/,
    error: "must be an address such as https://rove.example.com",
    abort: true,
  })
  .refine(
    (text) => new URL(text).href === `${new URL(text).origin}/`,
    "must be an origin, with no path",
  )
  .refine(
    (text) => new URL(text).protocol === "https:" || isLoopback(text),
    "must use HTTPS, except on loopback",
  )
  .transform((text) => new URL(text).origin);

function whole(min: number, max: number): z.ZodType<number, string> {
  const error = `must be a whole number from ${min} to ${max}`;
  return z
    .string()
    .regex(/^\d+$/, error)
    .transform(Number)
    .pipe(z.number().min(min, error).max(max, error));
}

const address = z.url({ protocol: /^https?$/, error: "must be an HTTP address" });
const flag = z.stringbool({ error: "must be true or false" });
const secret = z.string().min(32, "must have 32 or more characters");

/** Host names or addresses, each with or without a port, between commas or spaces. */
const hosts = z
  .string()
  .transform((text) =>
    text
      .toLowerCase()
      .split(/[\s,]+/)
      .filter(Boolean),
  )
  .pipe(
    z.array(
      z
        .string()
        .regex(
          /^([\w.-]+|\[[\da-f:]+\])(:\d+)?$/,
          "must list hosts such as ollama.internal or 10.0.0.5:11434",
        ),
    ),
  );

export const PLUGIN_SECRET_NAME = /^ROVE_PLUGIN_SECRET_[A-Z0-9_]{1,80}$/;

const Environment = z.object({
  PORT: whole(1, 65_535).default(3000),
  ROVE_HOST: z.string().default("127.0.0.1"),
  ROVE_ROLE: z
    .string()
    .toLowerCase()
    .pipe(z.enum(["api", "worker"], "must be api or worker"))
    .optional(),
  ROVE_URL: Origin.optional(),
  ROVE_PROXY_HOPS: whole(0, 10).optional(),
  ROVE_DATA_DIR: z.string().optional(),
  ROVE_SECRET: secret.optional(),
  ROVE_SETUP_SECRET: secret.optional(),
  ROVE_APPROVAL_SECONDS: whole(1, 31_536_000).default(900),
  ROVE_STEP_BUDGET: whole(1, 500).default(25),
  ROVE_DRAIN_SECONDS: whole(0, 3600).default(30),
  ROVE_LINGER_SECONDS: whole(0, 300).default(5),
  ROVE_KEEPALIVE_SECONDS: whole(1, 300).default(15),
  ROVE_RATE_LIMIT: whole(0, 1_000_000).default(600),
  ROVE_STREAM_LIMIT: whole(0, 1_000_000).default(200),
  ROVE_MODEL_IDLE_SECONDS: whole(1, 3000).default(300),
  ROVE_SANDBOX_PATHS: z.string().default(""),
  ROVE_HOST_ACCESS: flag.optional(),
  ROVE_ALLOWED_PRIVATE_HOSTS: hosts.default([]),
  ROVE_SLACK_API_URL: address.default("https://slack.com/api/"),
  ROVE_GITHUB_API_URL: address.default("https://api.github.com"),
  ROVE_LOG_LEVEL: z
    .string()
    .toLowerCase()
    .pipe(z.enum(["debug", "info", "warn", "error"], "must be debug, info, warn or error"))
    .default("warn"),
  DATABASE_URL: z
    .string()
    .regex(/^postgres(ql)?:\/\//, "must start with postgres://")
    .optional(),
  TEMPORAL_ADDRESS: z
    .string()
    .regex(/^[^\s/]+:\d+$/, "must be HOST:PORT")
    .optional(),
  TEMPORAL_NAMESPACE: z.string().default("default"),
  TEMPORAL_API_KEY: z.string().optional(),
  TEMPORAL_TLS: flag.optional(),
  TEMPORAL_TLS_SERVER_NAME: z.string().optional(),
  TEMPORAL_TLS_SERVER_CA_CERT_PATH: z.string().optional(),
  TEMPORAL_TLS_CLIENT_CERT_PATH: z.string().optional(),
  TEMPORAL_TLS_CLIENT_KEY_PATH: z.string().optional(),
  TEMPORAL_UI_URL: address.optional(),
  ROVE_METRICS_TOKEN: secret.optional(),
  OTEL_EXPORTER_OTLP_ENDPOINT: address.optional(),
  OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: address.optional(),
  OTEL_EXPORTER_OTLP_HEADERS: z.string().optional(),
  OTEL_SERVICE_NAME: z.string().default("rove"),
  OTEL_SDK_DISABLED: flag.optional(),
  RAILWAY_TOKEN: z.string().optional(),
  RAILWAY_ENVIRONMENT_ID: z.string().optional(),
  RAILWAY_GRAPHQL_ENDPOINT: address.optional(),
  RAILWAY_TCP_PROXY_WS_ENDPOINT: z
    .url({ protocol: /^wss?$/, error: "must be a WebSocket address" })
    .optional(),
  OPENAI_API_KEY: ApiKey.optional(),
  OPENAI_MODEL: z.string().optional(),
  OPENAI_BASE_URL: PastedUrl.default("https://api.openai.com/v1"),
});

export const SETTING_NAMES: string[] = Object.keys(Environment.shape);

/** The server's settings under their documented names, checked and with defaults applied. */
export type Settings = z.infer<typeof Environment> & {
  ROVE_URL: string;
  ROVE_PROXY_HOPS: number;
  /** The `ROVE_PLUGIN_SECRET_…` variables, by name. */
  pluginSecrets: Record<string, string>;
};

/** Reads settings from environment variables. A blank value counts as unset. */
export function parseSettings(variables: Record<string, string | undefined>): Settings {
  const given = Object.entries(variables)
    .map(([name, value]) => [name, value?.trim()])
    .filter(([, value]) => value);
  const { data, error } = Environment.safeParse(Object.fromEntries(given));
  if (error) {
    const [issue] = error.issues;
    const joint = issue?.message.startsWith("must") ? " " : " is not valid. ";
    throw new StartError(`${String(issue?.path[0])}${joint}${issue?.message}.`);
  }
  if (data.ROVE_ROLE && !(data.DATABASE_URL && data.TEMPORAL_ADDRESS)) {
    throw new StartError(
      `The ${data.ROVE_ROLE} role needs DATABASE_URL and TEMPORAL_ADDRESS, which all replicas share.`,
    );
  }
  if (data.DATABASE_URL && !data.ROVE_SECRET) {
    throw new StartError(
      "ROVE_SECRET (32 or more random characters) is required with DATABASE_URL.",
    );
  }
  if (data.ROVE_SECRET && data.ROVE_SECRET === data.ROVE_SETUP_SECRET) {
    throw new StartError("ROVE_SETUP_SECRET must differ from ROVE_SECRET.");
  }
  if (data.ROVE_SECRET && data.ROVE_SECRET === data.ROVE_METRICS_TOKEN) {
    throw new StartError("ROVE_METRICS_TOKEN must differ from ROVE_SECRET.");
  }
  const insecure = data.OPENAI_MODEL && whyInsecure(data.OPENAI_BASE_URL, data);
  if (insecure) throw new StartError(`OPENAI_BASE_URL: ${insecure}`);
  const url = data.ROVE_URL ?? new URL(`http://localhost:${data.PORT}`).origin;
  // Rove speaks plain HTTP, so an HTTPS origin means that a proxy stands in front.
  const hops = data.ROVE_PROXY_HOPS ?? (url.startsWith("https:") ? 1 : 0);
  const pluginSecrets = Object.fromEntries(
    given.filter(([name = ""]) => PLUGIN_SECRET_NAME.test(name)),
  );
  return { ...data, ROVE_URL: url, ROVE_PROXY_HOPS: hops, pluginSecrets };
}

type HostList = Pick<Settings, "ROVE_ALLOWED_PRIVATE_HOSTS">;

export function portOf({ port, protocol }: URL): number {
  return Number(port) || (protocol === "https:" ? 443 : 80);
}

/** One spelling for each host: `0x7f.1` is `127.0.0.1`, and a final dot changes nothing. */
export function hostOf(authority: string): string | undefined {
  return URL.parse(`http://${authority}`)?.hostname.replace(/\.$/, "");
}

/** An entry without a port stands for every port of its host. */
export function isListed(host: string, port: number, settings: HostList): boolean {
  return settings.ROVE_ALLOWED_PRIVATE_HOSTS.some(
    (entry) =>
      hostOf(entry) === hostOf(host) && Number(/:(\d+)$/.exec(entry)?.[1] ?? port) === port,
  );
}

/** Why a key and a conversation may not be sent to this address, if they may not. */
export function whyInsecure(url: string, settings: HostList): string | undefined {
  const { protocol, hostname } = new URL(url);
  if (isListed(hostname, portOf(new URL(url)), settings)) return undefined;
  if (protocol === "https:" || isLoopback(url) || /^127(\.\d+){3}$/.test(hostname))
    return undefined;
  return `Use HTTPS for ${hostname}. Plain HTTP is only for loopback and the hosts in ROVE_ALLOWED_PRIVATE_HOSTS.`;
}

/** The origins that count as Rove's own: on loopback, every name for it. */
export function ownOrigins(url: string): string[] {
  if (!isLoopback(url)) return [url];
  return LOOPBACK_HOSTS.map((hostname) => Object.assign(new URL(url), { hostname }).origin);
}

/** The profile that applies while none is saved. Rove never guesses a model's name. */
export function environmentModel(settings: Settings): ModelConnection | undefined {
  if (!settings.OPENAI_MODEL) return undefined;
  return {
    name: ENVIRONMENT_PROFILE,
    kind: "openai",
    baseUrl: baseUrlOf("openai", settings.OPENAI_BASE_URL),
    model: settings.OPENAI_MODEL,
    apiKey: settings.OPENAI_API_KEY ?? "",
  };
}
