import { z } from "zod";
import { Person } from "../people.ts";
import { ById, Empty, Label, Page, type Routes } from "./route.ts";

export const MIN_PASSWORD_LENGTH = 12;

export const Email = z.string().trim().toLowerCase().max(254).check(z.email());
export const Password = z.string().max(128);
export const NewPassword = Password.min(
  MIN_PASSWORD_LENGTH,
  `Use ${MIN_PASSWORD_LENGTH} or more characters`,
);
export const Secret = z.string().trim().max(1024);
const RecoveryKey = z.object({ recoveryKey: z.string() });

export const Token = z.object({
  id: z.string(),
  name: z.string(),
  createdAt: z.iso.datetime(),
});
export type Token = z.infer<typeof Token>;

export const accountRoutes = {
  getSetup: {
    method: "GET",
    path: "/api/setup",
    summary: "Say whether the first admin is still to be created",
    access: "open",
    response: z.object({ required: z.boolean() }),
  },
  setUp: {
    method: "POST",
    path: "/api/setup",
    summary: "Create the first admin, once",
    access: "open",
    body: z.object({ setupSecret: Secret, name: Label, email: Email, password: NewPassword }),
    status: 201,
    response: RecoveryKey,
  },
  signIn: {
    method: "POST",
    path: "/api/auth/sign-in/email",
    summary: "Sign in for eight hours",
    access: "open",
    body: z.object({ email: Email, password: Password }),
    response: Person,
  },
  signOut: {
    method: "POST",
    path: "/api/auth/sign-out",
    summary: "Revoke the cookie or token that this request carries",
    access: "person",
    response: Empty,
  },
  recover: {
    method: "POST",
    path: "/api/recover",
    summary:
      "Set the password of the recovery key's admin, revoke all sign-ins and replace the key",
    access: "open",
    body: z.object({ recoveryKey: Secret, password: NewPassword }),
    response: RecoveryKey.extend({ email: z.string() }),
  },
  getRecoveryKey: {
    method: "GET",
    path: "/api/recovery-key",
    summary: "Name the admin whose account the recovery key opens; null if there is no key",
    access: "admin",
    response: z.object({ holder: z.string().nullable() }),
  },
  replaceRecoveryKey: {
    method: "POST",
    path: "/api/recovery-key",
    summary: "Replace the recovery key with one for the caller's account",
    access: "admin",
    response: RecoveryKey,
  },
  getMe: {
    method: "GET",
    path: "/api/me",
    summary: "Name the caller",
    access: "person",
    response: Person,
  },
  createToken: {
    method: "POST",
    path: "/api/tokens",
    summary: "Create an API token, which is shown this once",
    access: "person",
    body: z.object({ name: Label }),
    response: Token.extend({ token: z.string() }),
  },
  listTokens: {
    method: "GET",
    path: "/api/tokens",
    summary: "List the caller's tokens",
    access: "person",
    response: Page(Token),
  },
  revokeToken: {
    method: "DELETE",
    path: "/api/tokens/:id",
    summary: "Revoke one of the caller's tokens",
    access: "person",
    params: ById,
    response: Empty,
  },
  startDeviceSignIn: {
    method: "POST",
    path: "/api/auth/device/code",
    summary: "Begin a terminal's sign-in; `name` labels the token that it will get",
    access: "open",
    body: z.object({ name: Label }),
    response: z.object({
      deviceCode: z.string(),
      userCode: z.string(),
      /** The web app's `/device` page, where the person types the code. */
      verificationUrl: z.string(),
      intervalSeconds: z.number(),
    }),
  },
  decideDeviceSignIn: {
    method: "POST",
    path: "/api/auth/device/decision",
    summary: "Let the terminal that shows this code act as the caller, or refuse it",
    access: "person",
    body: z.object({ userCode: z.string().max(20), decision: z.enum(["approve", "deny"]) }),
    response: z.object({ name: z.string() }),
  },
  pollDeviceSignIn: {
    method: "POST",
    path: "/api/auth/device/token",
    summary: "Collect a terminal's token once its sign-in is approved",
    access: "open",
    body: z.object({ deviceCode: Secret }),
    response: z.discriminatedUnion("status", [
      z.object({ status: z.enum(["pending", "denied", "expired"]) }),
      z.object({ status: z.literal("approved"), token: z.string() }),
    ]),
  },
} as const satisfies Routes;
