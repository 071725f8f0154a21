export const retention = `
create table retention (
  only_row boolean primary key default true check (only_row),
  private_days integer not null default 14,
  public_days integer not null default 90,
  created_at timestamptz not null default now()
);
insert into retention default values;

alter table conversations add erased_seq integer not null default 0, add erased_at timestamptz;
alter table turns add erased boolean not null default false;

-- A replica removes a working folder only on such evidence, never because a row is missing.
create table deleted_conversations (id uuid primary key);

create table holds (
  id uuid primary key default gen_random_uuid(),
  scope text not null check (scope in ('everything', 'person', 'channel', 'conversation')),
  person_id text references people,
  destination text,
  conversation_id uuid references conversations,
  reason text not null,
  placed_by text not null references people,
  placed_at timestamptz not null default now()
);
create index on holds (conversation_id);

create table sweeps (
  position bigint generated always as identity primary key,
  started_by text references people,
  started_at timestamptz(3) not null default clock_timestamp(),
  finished_at timestamptz,
  passed boolean not null default false,
  reached uuid,
  repeats integer not null default 0,
  erased integer not null default 0,
  held integer not null default 0,
  busy integer not null default 0,
  failed integer not null default 0,
  unconfirmed integer not null default 0
);
create unique index on sweeps ((true)) where finished_at is null;

create table unconfirmed_destinations (
  connection text not null,
  tenant text not null,
  destination text not null,
  tries integer not null,
  retry_at timestamptz,
  primary key (connection, tenant, destination)
);

-- The planner's statistics keep samples of a column's values, which would outlive their rows.
-- Setting a column's type to what it already is drops the samples taken so far.
do $$
declare
  content record;
begin
  for content in
    select attrelid::regclass as owner, attname as name, format_type(atttypid, atttypmod) as type
    from pg_attribute where (attrelid, attname::text) in (
      select split_part(path, '.', 1)::regclass, split_part(path, '.', 2) from unnest(array[
        'conversations.title', 'conversations.found_tools', 'messages.text', 'arrivals.text',
        'calls.tool', 'calls.digest', 'calls.output', 'stored_texts.text', 'audit_content.salt',
        'attachments.name', 'attachments.ends', 'attachments.data', 'votes.reason',
        'approvals.summary', 'approvals.warning', 'approvals.digest', 'approvals.reason',
        'approvals.stale_because'
      ]) path)
  loop
    execute format('alter table %s alter %I type %s', content.owner, content.name, content.type);
    execute format('alter table %s alter %I set statistics 0', content.owner, content.name);
  end loop;
end $$;
`;
