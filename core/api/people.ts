import { z } from "zod";
import { Person, Role } from "../people.ts";
import { SsoInput, SsoSettings } from "../sso.ts";
import { Email, NewPassword, Password, Secret } from "./accounts.ts";
import { ById, Empty, Label, Page, type Routes } from "./route.ts";

/** A person as admins see them. */
export const Account = Person.extend({
  active: z.boolean(),
  signsInWith: z.array(z.enum(["password", "sso"])),
  createdAt: z.iso.datetime(),
});
export type Account = z.infer<typeof Account>;

export const Invitation = z.object({
  id: z.string(),
  email: z.string(),
  role: Role,
  /** The link sets a new password for an account that exists. */
  reset: z.boolean(),
  expiresAt: z.iso.datetime(),
});
export type Invitation = z.infer<typeof Invitation>;

/** `url` is the web app's `/invitation#token=…`, and is shown this once. */
const NewInvitation = Invitation.extend({ url: z.string() });

const SsoView = z.object({ redirectUri: z.string(), settings: SsoSettings.nullable() });

export const peopleRoutes = {
  listPeople: {
    method: "GET",
    path: "/api/users",
    summary: "List everyone, by name",
    access: "admin",
    response: Page(Account),
  },
  createPerson: {
    method: "POST",
    path: "/api/users",
    summary: "Create an account with a password",
    access: "admin",
    body: z.object({ name: Label, email: Email, password: NewPassword, role: Role }),
    response: Account,
  },
  setRole: {
    method: "PUT",
    path: "/api/users/:id/role",
    summary: "Change a role. 409 for the last admin",
    access: "admin",
    params: ById,
    body: z.object({ role: Role }),
    response: Account,
  },
  deactivate: {
    method: "POST",
    path: "/api/users/:id/deactivate",
    summary:
      "End a person's sign-ins, tokens, streams, turns and pending votes. 409 for the last admin",
    access: "admin",
    params: ById,
    response: Account,
  },
  reactivate: {
    method: "POST",
    path: "/api/users/:id/reactivate",
    summary: "Let a person sign in again",
    access: "admin",
    params: ById,
    response: Account,
  },
  createPasswordLink: {
    method: "POST",
    path: "/api/users/:id/password-link",
    summary: "Make a one-time link with which a person sets a new password",
    access: "admin",
    params: ById,
    response: NewInvitation,
  },
  changePassword: {
    method: "PUT",
    path: "/api/me/password",
    summary: "Change the caller's password, which ends all their sign-ins and tokens",
    access: "person",
    body: z.object({ current: Password, password: NewPassword }),
    response: Empty,
  },
  listInvitations: {
    method: "GET",
    path: "/api/invitations",
    summary: "List the links that can still be used",
    access: "admin",
    response: Page(Invitation),
  },
  invite: {
    method: "POST",
    path: "/api/invitations",
    summary:
      "Make a one-time link, good for seven days, in place of any earlier one for this address",
    access: "admin",
    body: z.object({ email: Email, role: Role }),
    response: NewInvitation,
  },
  revokeInvitation: {
    method: "DELETE",
    path: "/api/invitations/:id",
    summary: "Revoke a link",
    access: "admin",
    params: ById,
    response: Empty,
  },
  readInvitation: {
    method: "POST",
    path: "/api/auth/invitation",
    summary: "Say whom a link is for, without using it",
    access: "open",
    body: z.object({ token: Secret }),
    response: Invitation,
  },
  acceptInvitation: {
    method: "POST",
    path: "/api/auth/invitation/accept",
    summary: "Use a link. `name` is needed unless it is a reset. Sign in afterwards",
    access: "open",
    body: z.object({ token: Secret, name: Label.optional(), password: NewPassword }),
    response: Person,
  },
} as const satisfies Routes;

export const ssoRoutes = {
  getSignInMethods: {
    method: "GET",
    path: "/api/auth/methods",
    summary: "Give the single sign-on provider's label, if there is one",
    access: "open",
    response: z.object({ sso: z.string().nullable() }),
  },
  startSso: {
    method: "GET",
    path: "/api/auth/sso/start",
    summary: "Send a browser to the provider, and afterwards to the path `next`",
    access: "open",
    query: z.object({ next: z.string().max(1000).default("/") }),
  },
  finishSso: {
    method: "GET",
    path: "/api/auth/sso/callback",
    summary: "The redirect URI to register with the provider",
    access: "open",
  },
  getSso: {
    method: "GET",
    path: "/api/sso",
    summary: "Read the single sign-on settings, without the secret",
    access: "admin",
    response: SsoView,
  },
  saveSso: {
    method: "PUT",
    path: "/api/sso",
    summary: "Set up single sign-on. The issuer is checked first",
    access: "admin",
    body: SsoInput,
    response: SsoView,
  },
  removeSso: {
    method: "DELETE",
    path: "/api/sso",
    summary: "Turn single sign-on off. Accounts stay",
    access: "admin",
    response: SsoView,
  },
} as const satisfies Routes;
