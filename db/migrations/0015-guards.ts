export const guards = `
create table guards (
  id uuid primary key references turns on delete cascade,
  position bigint generated always as identity,
  call_id text not null unique references calls on delete cascade,
  digests json not null,
  status text not null,
  standing text not null,
  dismissed boolean not null default false,
  checked_at timestamptz,
  ends_at timestamptz,
  undo_turn_id uuid,
  created_at timestamptz not null default clock_timestamp()
);
create index on guards (status, position) where not dismissed;

alter table calls add guard_id uuid, add part text;
`;
