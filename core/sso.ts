import { z } from "zod";
import { Label } from "./api/route.ts";
import { ApiKey } from "./models.ts";
import { Role } from "./people.ts";
import { isLoopback } from "./settings.ts";

const name = z
  .string()
  .trim()
  .regex(/^\P{C}{1,300}$/u, "Expected 1 to 300 printable characters");
const Groups = z.array(name).max(100).default([]);

/** An OpenID Connect provider, and which of its groups get which role. */
export const SsoSettings = z.object({
  /** The sign-in button reads "Sign in with LABEL". */
  label: Label,
  issuer: z
    .url({
      protocol: /^https?$/,
      error: "Expected an address such as https://login.example.com",
      abort: true,
    })
    .max(2000)
    .refine((text) => /^https:/i.test(text) || isLoopback(text), "Use HTTPS, except on loopback")
    .overwrite((text) => new URL(text).href.replace(/\/\.well-known\/openid-configuration$/, "")),
  clientId: name,
  scopes: name.default("openid email profile groups"),
  groupsClaim: name.default("groups"),
  groups: z.object({ admin: Groups, approver: Groups, member: Groups }),
});
export type SsoSettings = z.infer<typeof SsoSettings>;

/** Omit `clientSecret` to keep the saved one, which holds only for the same issuer. */
export const SsoInput = SsoSettings.extend({ clientSecret: ApiKey.min(1).optional() });
export type SsoInput = z.infer<typeof SsoInput>;

/** The highest role that any of these groups is given. With none, there is no way in. */
export function roleFor({ groups }: SsoSettings, memberOf: string[]): Role | undefined {
  return Role.options.find((role) => groups[role].some((group) => memberOf.includes(group)));
}

/** A failed sign-in returns to `/sign-in?error=CODE`. A code, so that a link cannot put words on that page. */
export const SSO_ERRORS = {
  unavailable: "Single sign-on is not set up, or its provider cannot be reached.",
  expired: "That sign-in took too long, or began in another browser. Try again.",
  provider:
    "The provider did not confirm the sign-in. Try again, or ask an admin to check the settings.",
  email: "The provider did not give a verified email address for you.",
  group: "You are in no group that has access to Rove. Ask an admin.",
  deactivated: "Your account has been deactivated. Ask an admin.",
  conflict: "That email address belongs to another account here. Ask an admin.",
};
export type SsoError = keyof typeof SSO_ERRORS;
