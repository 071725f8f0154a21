import { proxyActivities } from "@temporalio/workflow";
import type { ResumeActivities } from "../core/resume.ts";
import { retry } from "./activities.ts";
import { workUntilIdle } from "./job.ts";

const { writeResume } = proxyActivities<ResumeActivities>({
  startToCloseTimeout: "1h",
  heartbeatTimeout: "5s",
  retry,
});

/** Has a résumé drafted, and corrected until it invents nothing or its corrections are used up. */
export function resume(id: string): Promise<void> {
  return workUntilIdle(id, () => writeResume(id));
}
