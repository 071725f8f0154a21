import { z } from "zod";

export const Role = z.enum(["admin", "approver", "member"]);
export type Role = z.infer<typeof Role>;

export const Person = z.object({ id: z.string(), name: z.string(), email: z.string(), role: Role });
export type Person = z.infer<typeof Person>;

/** A guest is someone on a channel who has linked no account. No real address begins like their `email`. */
export const GUEST_PREFIX = "guest:";

export function isGuest({ email }: Pick<Person, "email">): boolean {
  return email.startsWith(GUEST_PREFIX);
}

/** Where a person acted from: `web` with a sign-in cookie, `cli` after `rove login`, `api` with any other token. */
export const Channel = z.enum(["web", "cli", "api", "slack", "plugin", "schedule", "trigger"]);
export type Channel = z.infer<typeof Channel>;

export type Caller = Person & { channel: Channel };

export const Named = z.object({ id: z.string(), name: z.string() });
export type Named = z.infer<typeof Named>;

/** Who did something, and through which channel. `role` is the one on whose strength they were let in. */
export type Actor = Pick<Caller, "id" | "channel"> & { role?: Role };

/** As in "approved in Slack". */
export const THROUGH: Record<Channel, string> = {
  web: "on the web",
  cli: "in a terminal",
  api: "through the API",
  slack: "in Slack",
  plugin: "through a plugin's channel",
  schedule: "on a schedule",
  trigger: "through a trigger",
};
