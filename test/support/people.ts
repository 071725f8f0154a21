import { createClient } from "../../core/api/client.ts";
import type { Role } from "../../core/people.ts";
import { ADMIN, type Rove, signIn } from "./rove.ts";

export type Colleague = Awaited<ReturnType<typeof addPerson>>;

let count = 0;

/** A new account, signed in: `api` carries a token and `web` the cookie. */
export async function addPerson(rove: Rove, role: Role, name = `${role} ${++count}`) {
  const account = {
    name,
    email: `${name.toLowerCase().replaceAll(" ", "-")}@example.com`,
    password: ADMIN.password,
  };
  const { id } = await rove.api.call("createPerson", { body: { ...account, role } });
  const cookie = await signIn(rove.url, account);
  const web = createClient(rove.url, { cookie, origin: rove.url });
  const { token } = await web.call("createToken", { body: { name: "Tests" } });
  return {
    ...account,
    id,
    role,
    cookie,
    token,
    web,
    api: createClient(rove.url, { authorization: `Bearer ${token}` }),
  };
}

/** Replaces the policy. Rules are for `run_command` unless they name a tool. */
export function setRules({ api }: Rove, ...rules: object[]) {
  return api.call("setPolicy", {
    body: { rules: rules.map((rule) => ({ tool: "run_command", ...rule })) },
  });
}
