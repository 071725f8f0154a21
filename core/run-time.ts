import type { Approval } from "./approvals.ts";
import { describeMoment, describeWindows, nextOpening } from "./policy/windows.ts";
import { APPROVAL_TOOLS } from "./proposals.ts";

/** Words and moments, so that each reader can be shown the moments on their own clock. */
export type Sentence = (string | Date)[];

/** When a request's call may or will run, unless that is simply once it is approved. */
export function timingOf(approval: Approval, now = new Date()): Sentence[] {
  const { status, outcome, windows = [], runAt, asleepUntil, askedAgainBecause } = approval;
  if (asleepUntil) return [["It sleeps until ", new Date(asleepUntil), "."]];
  if (status === "approved" && runAt) return [["It was approved for ", new Date(runAt), "."]];
  if (outcome || (status !== "pending" && status !== "approved")) return [];
  const opensAt = windows.length > 0 && nextOpening(windows, now)?.opensAt;
  const waitsUntil = opensAt && opensAt > now && opensAt;
  if (status === "approved")
    return waitsUntil ? [["It waits for its window, which opens ", waitsUntil, "."]] : [];
  const sentences: (Sentence | "" | false | undefined)[] = [
    askedAgainBecause && [`Asked again, because ${askedAgainBecause}.`],
    windows.length > 0 && [describeWindows(windows)],
    runAt
      ? ["It is being approved for ", new Date(runAt), ". Approving agrees to that time."]
      : waitsUntil && ["Once approved, it waits until ", waitsUntil, "."],
  ];
  return sentences.filter(Array.isArray);
}

export function sentenceText(
  sentence: Sentence,
  format: (iso: string) => string = describeMoment,
): string {
  return sentence
    .map((part) => (part instanceof Date ? format(part.toISOString()) : part))
    .join("");
}

/** The first time that is given binds the later voters, and a proposal's steps are not put off. */
export function offersTime({ runAt, tool }: Approval): boolean {
  return !runAt && !Object.values<string>(APPROVAL_TOOLS).includes(tool);
}
