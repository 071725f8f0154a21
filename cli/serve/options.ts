/** What a server is started with, and which secrets and ports that makes its own. */
import { unescape as unescapeUrl } from "node:querystring";
import { environmentModel, type Settings } from "../../core/settings.ts";
import type { Keys } from "../../db/models.ts";
import { operatorSecrets } from "./observe/otlp.ts";

export type RoveOptions = {
  settings: Settings;
  secret: string;
  setupSecret: string;
  databaseUrl: string;
  temporalAddress: string;
  temporalUiUrl: string | undefined;
  dataDir: string;
  envFile: string | undefined;
};

export function keysOf({ settings, secret, setupSecret, databaseUrl }: RoveOptions): Keys {
  const { username, password, pathname, searchParams } = URL.parse(databaseUrl) ?? {};
  // A password that repeats the user's or the database's name is an everyday word.
  const isSecret = password !== username && `/${password}` !== pathname;
  const others = [
    isSecret && password ? unescapeUrl(password) : "",
    searchParams?.get("password"),
    settings.TEMPORAL_API_KEY,
    ...operatorSecrets(settings),
    settings.OPENAI_API_KEY,
    settings.RAILWAY_TOKEN,
    ...Object.values(settings.pluginSecrets),
  ];
  return {
    secret,
    environmentModel: environmentModel(settings),
    settingSecrets: [secret, setupSecret, ...others.map((value) => value ?? "")],
  };
}

export function ownPortsOf({
  settings,
  databaseUrl,
  temporalAddress,
  temporalUiUrl,
}: RoveOptions): number[] {
  const defaults: Record<string, number> = { "http:": 80, "https:": 443 };
  const ports = [settings.ROVE_URL, databaseUrl, `grpc://${temporalAddress}`, temporalUiUrl ?? ""]
    .flatMap((address) => URL.parse(address) ?? [])
    .map(({ port, protocol }) => Number(port) || (defaults[protocol] ?? 5432));
  return [settings.PORT, ...ports];
}
