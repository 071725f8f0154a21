import { z } from "zod";

/** Who may call a route: anyone, anyone signed in, approvers and admins, or admins. */
export type Access = "open" | "person" | "approver" | "admin";

/** One route's contract. The server, its OpenAPI description and the client all derive from it. */
export type Route = {
  method: "GET" | "POST" | "PUT" | "DELETE";
  path: string;
  summary: string;
  access: Access;
  params?: z.ZodType;
  query?: z.ZodType;
  body?: z.ZodType;
  /** In place of a JSON body, it takes a file's bytes: this many at most. */
  fileBytes?: number;
  /** 200 unless given. */
  status?: number;
  /** Absent for a route that answers with a stream or plain text. */
  response?: z.ZodType;
};

export type Routes = Record<string, Route>;

export const Empty = z.object({});
export const ById = z.object({ id: z.uuid() });
export const CallId = z.string().regex(/^[\w.-]{1,64}$/, "Expected a call's id");

/** A name on one line, with nothing in it that a screen would hide or obey. */
export const Label = z
  .string()
  .trim()
  .regex(/^[^\p{Cc}\p{Cs}\p{Bidi_Control}]{1,100}$/u, "Expected 1 to 100 characters on one line");

export const Paging = z.object({
  limit: z.coerce.number<number>().int().min(1).max(200).default(50),
  cursor: z
    .string()
    .regex(/^\d{1,18}$/, "Expected a nextCursor from an earlier page")
    .optional(),
});
export type Paging = z.infer<typeof Paging>;

export type Page<T> = { items: T[]; nextCursor?: string };

export function Page<T extends z.ZodType>(
  item: T,
): z.ZodObject<{ items: z.ZodArray<T>; nextCursor: z.ZodOptional<z.ZodString> }> {
  return z.object({ items: z.array(item), nextCursor: z.string().optional() });
}
