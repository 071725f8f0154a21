export const workspaces = `
create table conversation_workspaces (
  conversation_id uuid primary key references conversations on delete cascade,
  key text not null,
  folder json
);
create index on conversation_workspaces (key);

create table workspace_calls (
  call_id text primary key references calls on delete cascade,
  conversation_id uuid not null,
  request json not null,
  heard_at timestamptz not null default clock_timestamp(),
  answer json
);
create index on workspace_calls (conversation_id);

create table projects (
  id uuid primary key default gen_random_uuid(),
  person_id text not null references people,
  workspace_key text not null,
  name text not null,
  machine text not null,
  path text not null,
  remote text,
  commit text,
  report text,
  updated_at timestamptz not null default now(),
  unique (person_id, workspace_key)
);

create table resumes (
  id uuid primary key,
  person_id text not null references people,
  channel text not null,
  model text,
  job_description text,
  attempt integer not null default 0,
  faults integer not null default 0,
  drafts integer not null default 0,
  draft text,
  flags text[] not null default '{}',
  error text,
  created_at timestamptz not null default now()
);

-- The planner's samples would keep a copy of deleted text.
alter table projects alter report set statistics 0;
alter table resumes alter job_description set statistics 0, alter draft set statistics 0,
  alter flags set statistics 0, alter error set statistics 0;
`;
