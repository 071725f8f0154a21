import { parse } from "csv-parse/sync";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { approve, startChat } from "../support/chat.ts";
import { mark } from "../support/model-server.ts";
import { addPerson, setRules } from "../support/people.ts";
import { ADMIN, MODEL_KEY, signIn, startRove } from "../support/rove.ts";

const rove = await startRove();
const { api, model } = rove;
const verify = (head?: string) => api.call("verifyAudit", { query: { head } });
const download = async (query = {}) => (await api.open("exportAudit", { query })).text();
const list = async (query = {}) =>
  (await api.call("listAudit", { query: { limit: 200, ...query } })).items.toReversed();

/** As someone with the database's password and no ROVE_SECRET could. Everything is put back afterwards. */
async function tampered<T>(statement: string, look: () => Promise<T>): Promise<T> {
  const tables = ["audit", "audit_content", "audit_head"];
  const each = (make: (table: string) => string) => tables.map(make).join(";");
  await rove.sql(
    `${each((table) => `create table saved_${table} as table ${table}`)}; set session_replication_role = replica; ${statement}`,
  );
  try {
    return await look();
  } finally {
    await rove.sql(
      `set session_replication_role = replica; ${each((table) => `delete from ${table}; insert into ${table} table saved_${table}; drop table saved_${table}`)}`,
    );
  }
}

test("sign-ins and settings changes are recorded with who and through which channel, and no secret", async () => {
  const person = await addPerson(rove, "approver", "Colleague");
  await signIn(rove.url, { ...ADMIN, password: "a wrong password" }).catch(() => {});
  await person.web.call("signOut");
  await person.api.call("setFreeze", { body: { frozen: true } });
  await api.call("setFreeze", { body: { frozen: false } });
  await api.call("setInstructions", { body: { text: "Be brief." } });
  await setRules(rove, { name: "=1+1", decision: "ask" });
  await api.call("revokeInvitation", {
    params: await api.call("invite", { body: { email: "a@example.com", role: "member" } }),
  });
  await api.call("setRole", { params: person, body: { role: "member" } });
  await person.api.call("signOut");
  await api.call("deactivate", { params: person });

  const entries = await list();
  expect(
    entries.map(({ kind, actor, channel }) => [kind, actor?.name, channel].join(" ").trim()),
  ).toEqual([
    "settings.server",
    "person.created Admin api",
    "settings.recovery-key Admin api",
    "sign-in.succeeded Admin api",
    "token.created Admin web",
    "settings.model Admin api",
    "person.created Admin api",
    "sign-in.succeeded Colleague api",
    "token.created Colleague web",
    "sign-in.failed  api",
    "sign-in.ended Colleague web",
    "settings.freeze Colleague api",
    "settings.freeze Admin api",
    "settings.instructions Admin api",
    "settings.policy Admin api",
    "invitation.created Admin api",
    "invitation.revoked Admin api",
    "person.role-changed Admin api",
    "token.revoked Colleague api",
    "person.deactivated Admin api",
  ]);
  for (const secret of [
    MODEL_KEY,
    ADMIN.password,
    "a wrong password",
    rove.token,
    rove.recoveryKey,
  ]) {
    expect(JSON.stringify(entries)).not.toContain(secret);
  }
});

test("a thing and its entry commit together, or neither does", async () => {
  const chat = await startChat(rove);
  model.script({ calls: [mark("a")] });
  const turnId = await chat.send("Go");
  const approval = await chat.nextApproval();
  const signIns = await rove.sql("select id from sign_ins");

  await rove.sql("alter table audit add constraint refuse check (false) not valid");
  const attempts = [
    approve(api, approval),
    signIn(rove.url),
    api.call("setFreeze", { body: { frozen: true } }),
    setRules(rove),
  ];
  expect((await Promise.allSettled(attempts)).map(({ reason }) => reason?.status)).toEqual([
    500, 500, 500, 500,
  ]);
  await rove.sql("alter table audit drop constraint refuse");

  expect(await api.call("getApproval", { params: approval })).toEqual(approval);
  expect(await rove.sql("select id from sign_ins")).toEqual(signIns);
  expect([
    (await api.call("getFreeze")).frozen,
    (await api.call("getPolicy")).rules.length,
  ]).toEqual([false, 1]);
  await approve(api, approval);
  await chat.finished(turnId);
});

test("many writers at once make one unbroken chain, longer than a batch", async () => {
  const chat = await startChat(rove);
  model.script(...Array(3).fill({ calls: Array(90).fill({ name: "nope", arguments: {} }) }));
  const tokens = Array.from({ length: 30 }, (_, index) =>
    api.call("createToken", { body: { name: `t${index}` } }),
  );
  await Promise.all([chat.ask("Go"), ...tokens]);
  const [{ count }] = await rove.sql("select count(*)::integer from audit");
  expect(count).toBeGreaterThan(570);
  expect(await verify()).toEqual({
    ok: true,
    entries: count,
    head: expect.stringMatching(`^rove-head:${count}:`),
  });
});

test("the table refuses to be changed", async () => {
  for (const statement of ["update audit set rule = 'x'", "delete from audit", "truncate audit"]) {
    await expect(rove.sql(statement)).rejects.toThrow("append-only");
  }
});

describe("verification", () => {
  test("names the first entry that is altered or missing, whatever was done to it", async () => {
    const change = fc.constantFrom(
      ...[
        "at = at + interval '1 ms'",
        "at = 'infinity'",
        "kind = 'x'",
        `actor = '{"id":"x"}'`,
        "channel = 'x'",
        "rule = 'x'",
        "call_id = 'x'",
      ]
        .concat(
          "conversation_id = gen_random_uuid()",
          `details = '{"x":1}'`,
          "content_digest = 'x'",
          "hash = 'x'",
          "seq = seq + 10000",
        )
        .map((assignment) => `update audit set ${assignment}`),
      "delete from audit",
    );
    await fc.assert(
      fc.property(change, fc.integer({ min: 1, max: 520 }), async (statement, seq) => {
        const result = await tampered(`${statement} where seq in (${seq}, ${seq + 7})`, verify);
        expect(result).toMatchObject({
          ok: false,
          entries: seq - 1,
          problem: {
            seq,
            message: expect.stringMatching(`^Entry ${seq} (was altered|is missing)`),
          },
        });
      }),
      { numRuns: 30 },
    );
  });

  test("notices altered arguments, and accepts erased ones", async () => {
    const [{ seq }] = await list({ kind: "call.started" });
    const altered = await tampered(
      `update audit_content set content = '{"input":{"command":"ls"}}' where seq = ${seq}`,
      verify,
    );
    expect(altered.problem).toEqual({ seq, message: `Entry ${seq} has had its content altered.` });

    const unsalted = `alter table audit_content alter salt drop not null; update audit_content set salt = null, content = '{}' where seq = ${seq}`;
    expect((await tampered(unsalted, verify)).problem.seq).toBe(seq);

    const [{ count }] = await rove.sql("select count(*)::integer from audit_content");
    await tampered("delete from audit_content", async () => {
      expect(await verify()).toMatchObject({ ok: true, erased: count });
      const [{ digest }] = await rove.sql("select digest from approvals");
      expect(JSON.stringify(await rove.sql("table audit"))).not.toMatch(
        new RegExp(`marks.txt|nope|${digest}`),
      );
    });
  });

  test("notices a cut-off tail, even when Rove has written on since", async () => {
    const { entries } = await verify();
    const cut = `delete from audit where seq > ${entries - 2}; delete from audit_content where seq > ${entries - 2}; update audit_head set seq = seq - 2`;
    await tampered(cut, async () => {
      expect((await verify()).problem.seq).toBe(entries - 1);
      await api.call("createToken", { body: { name: "After" } });
      expect((await verify()).problem.seq).toBe(entries - 1);
    });
  });

  test("notices a whole database wound back, when given an earlier export's signed head", async () => {
    const [old] = await rove.sql("table audit_head");
    const { head } = JSON.parse((await download()).trim().split("\n").at(-1));
    const rewind = `delete from audit where seq > ${old.seq}; update audit_head set seq = ${old.seq}, signature = '${old.signature}'`;
    await tampered(rewind, async () => {
      expect((await verify()).ok).toBe(true);
      expect((await verify(head)).problem).toMatchObject({
        seq: Number(old.seq) + 1,
        message: expect.stringContaining("is missing"),
      });
      await api.call("createToken", { body: { name: "After" } });
      expect((await verify(head)).problem.message).toContain("cut back");
    });
    expect((await verify(head)).ok).toBe(true);
    await expect(verify(head.replace(/:\d+:/, ":1:"))).rejects.toThrow("signature is wrong");
  });
});

test("entries are filtered and paged", async () => {
  const { id: actorId } = await api.call("getMe");
  const kinds = async (query) => [...new Set((await list(query)).map(({ kind }) => kind))];
  expect(await kinds({ kind: "invitation" })).toEqual(["invitation.created", "invitation.revoked"]);
  expect(await kinds({ actorId, channel: "web" })).toEqual(["token.created"]);
  expect(await kinds({ text: "ECHO A >> marks" })).toEqual([
    "call.requested",
    "vote.cast",
    "call.started",
  ]);
  expect([
    await kinds({ text: "%" }),
    await kinds({ from: "2999-01-01T00:00:00Z" }),
    await kinds({ to: "2000-01-01T00:00:00+02:00" }),
  ]).toEqual([[], [], []]);
  const { items, nextCursor } = await api.call("listAudit", { query: { limit: 2 } });
  expect((await list({ limit: 1, cursor: nextCursor }))[0].seq).toBe(items[1].seq - 1);
});

test("an export is whole, and in CSV every cell stays text", async () => {
  const body = {
    name: '@SUM(1),"x"',
    email: "-2@example.com",
    password: ADMIN.password,
    role: "member",
  };
  await api.call("createPerson", { body });
  await signIn(rove.url, body);

  const lines = (await download())
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(lines.slice(0, -1).map(({ seq }) => seq)).toEqual(
    Array.from({ length: (await verify()).entries }, (_, index) => index + 1),
  );
  expect(lines.slice(0, 20)).toEqual(await list({ cursor: "21" }));

  const rows = parse(await download({ format: "csv" }), { bom: true, columns: true });
  expect(rows).toHaveLength(lines.length + 1);
  expect(rows).toContainEqual(
    expect.objectContaining({ actor: `'${body.name}`, email: `'${body.email}` }),
  );
  expect(rows).toContainEqual(expect.objectContaining({ kind: "call.started", rule: "'=1+1" }));
  expect(rows.flatMap(Object.values).filter((cell) => /^\s*[=+\-@]/.test(cell))).toEqual([]);
  expect((await verify(rows.at(-1).hash)).ok).toBe(true);
});
