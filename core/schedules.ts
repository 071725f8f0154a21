export type ScheduleActivities = Record<never, never>;
export type ScheduleAdapter = Record<never, never>;
/** Keeps Temporal's Schedules in step with the rows. */
export type Clock = Record<never, never>;
