export const cases = `
-- It names no conversation, so that retention has no way to it.
create table cases (
  id uuid primary key default gen_random_uuid(),
  number integer not null unique generated always as identity,
  author_id text not null references people,
  name text not null,
  model text not null,
  contents json not null,
  has_caught boolean not null default false,
  saved_at timestamptz not null default clock_timestamp()
);

create table case_results (
  id uuid primary key default gen_random_uuid(),
  proposal_id uuid not null references proposals,
  case_id uuid references cases on delete set null,
  number integer not null,
  name text not null,
  attempt integer not null default 0,
  tries integer not null default 0,
  present json,
  proposed json,
  verdict text,
  unique (proposal_id, number)
);
create index on case_results (case_id);
`;
