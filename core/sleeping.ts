export type SleepActivities = Record<never, never>;
