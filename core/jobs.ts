/**
 * A workflow that works through whatever its rows say is due, and ends when nothing is. One that an
 * installation has only one of has the id "".
 */
export type Job = {
  kind:
    | "discovery"
    | "indexing"
    | "intake"
    | "delivery"
    | "retention"
    | "proposal"
    | "resume"
    | "run"
    | "sleeper"
    | "guard";
  id: string;
};

/** What follows a job's step: another at once, another after a wait, or nothing until it is woken. */
export type Next = "more" | { waitMs: number; unlessWoken?: true } | "idle";
