export type RetentionActivities = Record<never, never>;

export type RetentionAdapter = Record<never, never>;
