export const schedules = `
-- One with no cron is a trigger.
create table schedules (
  id uuid primary key default gen_random_uuid(),
  owner_id text not null references people,
  name text not null,
  prompt text not null,
  cron text,
  time_zone text,
  slack_channel text,
  paused_because text,
  due_at timestamptz,
  resumed_at timestamptz not null default clock_timestamp(),
  check ((cron is null) = (time_zone is null))
);
create index on schedules (owner_id);

create table runs (
  position bigint primary key generated always as identity,
  schedule_id uuid not null references schedules on delete cascade,
  cause text not null,
  status text not null,
  planned_at timestamptz,
  alert text,
  alert_key text,
  key_lapses_at timestamptz,
  repeats integer not null default 0,
  conversation_id uuid unique references conversations on delete cascade,
  turn_id uuid,
  note text,
  created_at timestamptz not null default clock_timestamp(),
  started_at timestamptz,
  unique (schedule_id, planned_at),
  unique (schedule_id, alert_key)
);
create index on runs (schedule_id, position);
create index on runs (schedule_id, position) where status in ('waiting', 'running');
create index on runs (created_at) where conversation_id is null;
`;
