import { DAYS } from "../../core/policy/windows.ts";
import { guarded as brief, shell } from "../changes/support.ts";

/** A guarded change that is still being checked when its test ends, unless its check fails. */
export function guarded({
  check = "true",
  undo = "echo undo >> marks.txt",
  intervalSeconds = 30,
} = {}) {
  return brief({ check: shell(check), undo: shell(undo), periodSeconds: 600, intervalSeconds });
}

/** A window that opens the day after tomorrow, and when that is. */
export function closedWindow() {
  const opensAt = new Date(Date.now() + 2 * 86_400_000);
  opensAt.setUTCHours(2, 0, 0, 0);
  const days = [DAYS.at(opensAt.getUTCDay() - 1)];
  return { window: { days, from: "02:00", to: "04:00", timeZone: "UTC" }, opensAt };
}
