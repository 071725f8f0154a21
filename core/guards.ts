export type GuardActivities = Record<never, never>;
