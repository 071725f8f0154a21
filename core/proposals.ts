export type ProposalActivities = Record<never, never>;

export type ProposalAdapter = Record<never, never>;
