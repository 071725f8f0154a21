export const sleeping = `
alter table turns add parked_until timestamptz;
alter table calls add run_at timestamptz, add run_by timestamptz, add deferred_from text;
create index on calls (serial) where status = 'waiting' and run_at is not null;
alter table approvals add windows json not null default '[]', add asked_again_because text;
alter table votes add run_at timestamptz;
`;
