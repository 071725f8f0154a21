export const proposals = `
create table proposal_settings (
  only_row boolean primary key default true check (only_row),
  repo text not null,
  workflow_path text not null,
  merge boolean not null
);
create constraint trigger catalog after insert or update or delete on proposal_settings
  initially deferred for each row execute function note_catalog_change();

create table proposals (
  id uuid primary key default gen_random_uuid(),
  number integer not null unique generated always as identity,
  conversation_id uuid references conversations on delete set null,
  author_id text not null references people,
  asker json not null,
  repo text not null,
  title text not null,
  draft json not null,
  step text not null default 'publish',
  status text not null default 'open',
  standing text not null default '',
  failed_check text,
  facts json not null default '{}',
  errand_id uuid,
  activated_digest text,
  revision integer not null default 0,
  polls integer not null default 0,
  due_at timestamptz default clock_timestamp(),
  paused_until timestamptz,
  tried_at timestamptz not null default clock_timestamp(),
  looked_at timestamptz not null default clock_timestamp(),
  moved_at timestamptz not null default clock_timestamp()
);
create index on proposals (conversation_id);

create table proposal_timeline (
  position bigint primary key generated always as identity,
  proposal_id uuid not null references proposals,
  text text not null,
  at timestamptz not null default clock_timestamp()
);
create index on proposal_timeline (proposal_id);

-- Every version that a proposal's branch has ever named. Never deleted, so the gate outlasts any ending.
create table proposal_versions (
  repo text not null,
  plugin_id text not null,
  version text not null,
  proposal_id uuid not null references proposals,
  primary key (repo, plugin_id, version, proposal_id)
);
`;
