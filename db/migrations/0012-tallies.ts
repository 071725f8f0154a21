export const tallies = `
-- Counters that all replicas add to, so that any of them can report the whole.
create table tallies (series text primary key, value float8 not null);
`;
