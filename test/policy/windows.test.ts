import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readDraft } from "../../api/policy-source.ts";
import { describePlan } from "../../core/guards.ts";
import { denyIfNeverOpen, judge } from "../../core/policy/judge.ts";
import {
  areOpen,
  DAYS,
  describeMoment,
  describeWindow,
  nextOpening,
} from "../../core/policy/windows.ts";
import { planStart } from "../../core/sleeping.ts";
import { judgeCommand, policyOf, subjectOf } from "./judging.ts";

const berlin = (from: string, to: string, days?: string[]) => ({
  from,
  to,
  days,
  timeZone: "Europe/Berlin",
});
const NIGHT = berlin("22:00", "02:00");

const windowIn = (yaml: string, decision = "ask") =>
  readDraft({ yaml: `rules:\n  - tool: x\n    decision: ${decision}\n    window: ${yaml}` }).policy
    .rules[0].window;

describe("a window", () => {
  test.each([
    ["opens later today", [NIGHT], "2030-01-07T12:00", "2030-01-07T21:00", "2030-01-08T01:00"],
    [
      "is open past midnight",
      [berlin("22:00", "02:00", ["sun"])],
      "2030-01-07T00:30",
      "2030-01-07T00:30",
      "2030-01-07T01:00",
    ],
    [
      "is closed at its end",
      [berlin("22:00", "02:00", ["sun"])],
      "2030-01-07T01:00",
      "2030-01-13T21:00",
      "2030-01-14T01:00",
    ],
    [
      "runs on over whole days",
      [berlin("00:00", "24:00", ["sat", "sun"])],
      "2030-01-07T12:00",
      "2030-01-11T23:00",
      "2030-01-13T23:00",
    ],
    [
      "is an hour shorter in spring",
      [berlin("22:00", "06:00")],
      "2030-03-30T12:00",
      "2030-03-30T21:00",
      "2030-03-31T04:00",
    ],
    [
      "is an hour longer in autumn",
      [berlin("22:00", "06:00")],
      "2030-10-26T12:00",
      "2030-10-26T20:00",
      "2030-10-27T05:00",
    ],
    [
      "is skipped with its hour",
      [berlin("02:10", "02:50", ["sun"])],
      "2030-03-24T02:00",
      "2030-04-07T00:10",
      "2030-04-07T00:50",
    ],
    [
      "opens again in a repeated hour",
      [berlin("02:10", "02:50")],
      "2030-10-27T00:55",
      "2030-10-27T01:10",
      "2030-10-27T01:50",
    ],
    [
      "narrows another",
      [NIGHT, { from: "05:15", to: "09:00", timeZone: "Asia/Kathmandu" }],
      "2030-01-07T12:00",
      "2030-01-07T23:30",
      "2030-01-08T01:00",
    ],
  ])("%s", (_, windows, from, opens, closes) => {
    expect(nextOpening(windows, new Date(`${from}Z`))).toEqual({
      opensAt: new Date(`${opens}Z`),
      closesAt: new Date(`${closes}Z`),
    });
  });

  test("is closed until its next opening and open throughout it, also around clock changes", async () => {
    const time = fc
      .nat(1439)
      .map((minute) => new Date(minute * 60_000).toISOString().slice(11, 16));
    const window = fc
      .record({
        ...{ from: time, to: time, days: fc.subarray([...DAYS], { minLength: 1 }) },
        timeZone: fc.constantFrom("Europe/Berlin", "America/St_Johns", "Australia/Lord_Howe"),
      })
      .filter(({ from, to }) => from !== to);
    const around = fc.constantFrom(
      "2030-03-08",
      "2030-03-29",
      "2030-04-05",
      "2030-10-04",
      "2030-10-25",
    );
    await fc.assert(
      fc.property(window, around, fc.nat(3 * 86_400_000), (each, day, ms) => {
        const from = Date.parse(day) + ms;
        const { opensAt, closesAt } = nextOpening([each], new Date(from));
        const samples = [+opensAt, +closesAt - 1, +closesAt, Math.max(from, +opensAt - 1)];
        for (let at = from; at < +closesAt; at += 37 * 60_000) samples.push(at);
        const wrong = samples.filter(
          (at) => areOpen([each], new Date(at)) !== (at >= +opensAt && at < +closesAt),
        );
        expect(wrong).toEqual([]);
      }),
    );
  });

  test("cuts short the grace of a call that was approved for a time", () => {
    const runAt = new Date("2030-01-08T00:55Z");
    expect(planStart([NIGHT], runAt, new Date(0)).closesAt).toEqual(new Date("2030-01-08T01:00Z"));
  });

  test("is read as people write it, and put into words", () => {
    expect(
      describeWindow(
        windowIn("{ days: Mon-Thursday, from: 22:00, to: 2:00, timeZone: Europe/Berlin }"),
      ),
    ).toBe("Mon to Thu from 22:00 to 02:00 the next day (Europe/Berlin)");
    expect(
      describeWindow(windowIn("{ days: [SAT-mon], from: 9:30, to: 00:00, timeZone: UTC }")),
    ).toBe("Mon, Sat and Sun from 09:30 to 24:00 (UTC)");
    expect(describeMoment("2030-01-07T23:05Z", "Europe/Berlin")).toBe(
      "Tue 8 Jan 2030, 00:05 (Europe/Berlin)",
    );
    expect(describePlan({ periodSeconds: 5400, intervalSeconds: 60 })).toContain(
      "every minute for 1 hour 30 minutes",
    );
  });

  test.each([
    ["{ from: 22:00, to: 02:00 }", "line 4: timeZone: This is missing"],
    ["{ from: 22:00, to: 02:00, timezone: UTC }", "Did you mean timeZone?"],
    ["{ from: 22:00, to: 02:00, timeZone: Europe/Berlim }", '"Europe/Berlim" is not a time zone'],
    ["{ from: 22:00, to: 02:00, timeZone: BST }", '"BST" is not a time zone'],
    ["{ from: 10pm, to: 02:00, timeZone: UTC }", "from: Expected a time on the 24-hour clock"],
    ["{ from: 22:00, to: 2200, timeZone: UTC }", "to: Expected a time on the 24-hour clock"],
    ["{ from: 22:00, to: 22:00, timeZone: UTC }", "to: This is the same as from"],
    ["{ days: [mon, funday], from: 22:00, to: 02:00, timeZone: UTC }", "days: Expected days"],
    ["22:00-02:00", "window: Expected from, to, timeZone"],
  ])("%s is refused", (yaml, why) => {
    expect(() => windowIn(yaml)).toThrow(why);
  });

  test("holds for whatever its rule catches, whichever rule decides", async () => {
    expect(() => windowIn("{ from: 22:00, to: 02:00, timeZone: UTC }", "deny")).toThrow(
      "Only an allow or ask rule",
    );
    const policy = policyOf([
      { name: "Nights", command: ["deploy"], decision: "allow", window: NIGHT },
      { name: "Days", command: ["migrate"], decision: "ask", window: berlin("09:00", "17:00") },
      { decision: "allow" },
    ]);
    const windowsOn = async (line) =>
      (await judgeCommand(policy, line)).windows?.map(({ rule }) => rule);
    for (const line of [
      "deploy",
      "true; deploy web",
      "sudo deploy",
      "/bin/deploy",
      "bash -c deploy",
    ])
      expect(await windowsOn(line)).toEqual(["Nights"]);
    expect(await windowsOn("df")).toBeUndefined();
    expect((await judgeCommand(policy, "deploy")).explanation).toContain(
      "It may start only every day from 22:00",
    );
    expect(
      denyIfNeverOpen(await judgeCommand(policy, "deploy; migrate"), new Date(0)),
    ).toMatchObject({
      decision: "deny",
      explanation: 'The windows of the rules "Days; Nights" are never open together.',
    });
  });
});

describe("a guarded change", async () => {
  const rules = [
    { command: ["df"], decision: "allow" },
    { command: ["rm"], decision: "deny" },
    { name: "Two", command: ["deploy"], decision: "ask", approvals: 2, expiresIn: "1h" },
    { name: "Members", command: ["revert"], decision: "ask", approvers: ["member"], window: NIGHT },
    { name: "Nights", command: ["restart"], decision: "allow", window: NIGHT },
  ];
  const LINES = ["df", "rm x", "deploy", "revert", "restart", "other"];
  const subjects = await Promise.all(
    ["sandbox", "host"].flatMap((access) => LINES.map((line) => subjectOf(line, { access }))),
  );
  const named = (...lines: string[]) => lines.map((line) => subjects[LINES.indexOf(line)]);
  const judgeAlone = (subject, more: object[] = []) =>
    judge(policyOf([...rules, ...more]), subject, { role: "member", channel: "web" });
  const judgeParts = ([change, check, undo], more?: object[]) =>
    judgeAlone({ tool: "guarded_change", input: {}, parts: { change, check, undo } }, more);

  test("is denied with any part, and needs all that its parts need alone", async () => {
    const part = fc.constantFrom(...subjects);
    await fc.assert(
      fc.property(fc.tuple(part, part, part), (parts) => {
        const [whole, alone] = [judgeParts(parts), parts.map((each) => judgeAlone(each))];
        expect(whole.decision === "deny").toBe(alone.some(({ decision }) => decision === "deny"));
        if (whole.decision === "deny") return;
        for (const { requirements, windows = [], decision } of alone) {
          expect(whole.requirements).toEqual(expect.arrayContaining(requirements));
          expect(whole.windows ?? []).toEqual(expect.arrayContaining(windows));
          if (decision === "ask") expect(whole.decision).toBe("ask");
        }
      }),
    );
  });

  test("runs unasked if rules allow every part, unless one could then run outside its window", () => {
    expect(judgeParts(named("restart", "df", "df")).decision).toBe("allow");
    expect(judgeParts(named("df", "df", "restart")).requirements).toMatchObject([
      { rule: "window" },
    ]);
    for (const decision of ["ask", "deny"])
      expect(
        judgeParts(named("df", "df", "df"), [{ tool: "guarded_change", decision }]).decision,
      ).toBe(decision);
  });
});
