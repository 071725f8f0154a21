import type { FastifyRequest } from "fastify";
import { seal, unseal } from "../db/crypto.ts";
import type { Services } from "./services.ts";

export type SealedCookie<T> = {
  /** Undefined if it is absent, altered or out of date. */
  read(request: FastifyRequest): T | undefined;
  /** These two give a `Set-Cookie` value. */
  write(value: T): string;
  clear(): string;
};

/** A value that one route leaves with a browser, which can neither read nor change it. */
export function sealedCookie<T>(
  { keys, settings }: Services,
  { name, path, seconds }: { name: string; path: string; seconds: number },
): SealedCookie<T> {
  const secure = settings.ROVE_URL.startsWith("https:") ? "; Secure" : "";
  const header = (text: string, maxAge: number): string =>
    `${name}=${text}; Max-Age=${maxAge}; Path=${path}; HttpOnly; SameSite=Lax${secure}`;
  return {
    read({ headers: { cookie = "" } }) {
      try {
        const sealed = cookie.match(new RegExp(`(?:^|; )${name}=([^;]+)`))?.[1] ?? "";
        const [value, expiresAt]: [T, number] = JSON.parse(unseal(keys.secret, sealed, name));
        return expiresAt > Date.now() ? value : undefined;
      } catch {
        return undefined;
      }
    },
    write: (value) =>
      header(
        seal(keys.secret, JSON.stringify([value, Date.now() + seconds * 1000]), name),
        seconds,
      ),
    clear: () => header("", 0),
  };
}
