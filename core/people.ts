import { z } from "zod";

export const Role = z.enum(["admin", "approver", "member"]);
export type Role = z.infer<typeof Role>;

export const Person = z.object({ id: z.string(), name: z.string(), email: z.string(), role: Role });
export type Person = z.infer<typeof Person>;

/** Where a person acted from: `web` with a sign-in cookie, `cli` after `rove login`, else `api`. */
export const Channel = z.enum(["web", "cli", "api"]);
export type Channel = z.infer<typeof Channel>;

export type Caller = Person & { channel: Channel };

export const Named = z.object({ id: z.string(), name: z.string() });
export type Named = z.infer<typeof Named>;

/** Who did something, and through which channel. `role` is the one on whose strength they were let in. */
export type Actor = Pick<Caller, "id" | "channel"> & { role?: Role };
