export const initial = `
create table people (
  id text primary key,
  name text not null,
  email text not null unique,
  email_verified boolean not null default false,
  image text,
  role text not null check (role in ('admin', 'approver', 'member')),
  active boolean not null default true,
  deactivated_at timestamptz,
  model text,
  created_at timestamptz not null default now(),
  updated_at timestamptz not null default now()
);

-- The next three tables have the shape that better-auth expects.
create table credentials (
  id text primary key,
  user_id text not null references people on delete cascade,
  provider_id text not null,
  account_id text not null,
  password text,
  access_token text,
  refresh_token text,
  id_token text,
  access_token_expires_at timestamptz,
  refresh_token_expires_at timestamptz,
  scope text,
  created_at timestamptz not null default now(),
  updated_at timestamptz not null default now(),
  unique (provider_id, account_id)
);
create index on credentials (user_id);

create table sign_ins (
  id text primary key,
  user_id text not null references people on delete cascade,
  token text not null unique,
  ip_address text,
  user_agent text,
  expires_at timestamptz not null,
  created_at timestamptz not null default now(),
  updated_at timestamptz not null default now()
);
create index on sign_ins (user_id);

create table verifications (
  id text primary key,
  identifier text not null,
  value text not null,
  expires_at timestamptz not null,
  created_at timestamptz not null default now(),
  updated_at timestamptz not null default now()
);
create index on verifications (identifier);

create table installation (
  id uuid primary key default gen_random_uuid(),
  only_row boolean not null unique default true check (only_row),
  secret_check text,
  set_up_at timestamptz,
  recovery_admin_id text references people,
  recovery_key_hash text,
  instructions text not null default '',
  policy json not null default '{"presets": [], "rules": []}',
  policy_yaml text not null default '',
  policy_version integer not null default 0,
  freeze_state json not null default '{"frozen": false}',
  budgets json not null default '{"overall": {}, "perPerson": {}, "people": {}}',
  sso json,
  sealed_sso_secret text,
  server_settings jsonb
);
insert into installation default values;

create table tokens (
  id uuid primary key default gen_random_uuid(),
  person_id text not null references people on delete cascade,
  name text not null,
  channel text not null,
  hash text not null unique,
  created_at timestamptz not null default now()
);
create index on tokens (person_id);

create table invitations (
  id uuid primary key default gen_random_uuid(),
  token_hash text not null unique,
  email text not null unique,
  role text not null,
  person_id text references people on delete cascade,
  created_by text not null references people,
  expires_at timestamptz not null
);

create table device_sign_ins (
  device_code_hash text primary key,
  user_code text not null unique,
  name text not null,
  status text not null default 'pending',
  person_id text references people on delete cascade,
  expires_at timestamptz not null
);

create table attempts (
  key text primary key,
  count integer not null,
  resets_at timestamptz not null
);

create table known_addresses (
  email text not null,
  address text not null,
  seen_at timestamptz not null default now(),
  primary key (email, address)
);

create table models (
  name text primary key,
  kind text not null,
  base_url text not null,
  model text not null,
  options json not null,
  sealed_key text,
  is_default boolean not null default false
);
create unique index on models (is_default) where is_default;

create table model_reports (
  provider text primary key,
  abilities json not null,
  due_at timestamptz not null
);

create table usage (
  day date not null,
  person_id text not null references people,
  channel text not null,
  model text not null,
  requests integer not null,
  input_tokens bigint not null,
  output_tokens bigint not null,
  cost numeric not null,
  unpriced integer not null,
  estimated integer not null,
  primary key (day, person_id, channel, model)
);

create sequence conversation_positions;
create table conversations (
  id uuid primary key default gen_random_uuid(),
  owner_id text not null references people,
  position bigint not null default nextval('conversation_positions'),
  title text not null default '',
  model text,
  summary json,
  context json,
  fitting_size integer,
  archived boolean not null default false,
  last_seq integer not null default 0,
  created_at timestamptz not null default now(),
  updated_at timestamptz not null default now()
);
create index on conversations (owner_id, archived, position);

create table turns (
  id uuid primary key default gen_random_uuid(),
  conversation_id uuid not null references conversations on delete cascade,
  position bigint generated always as identity,
  request_id text,
  channel text not null,
  status text not null check (status in ('queued', 'running', 'finished')),
  reason text,
  model text,
  window_tokens integer,
  stopping boolean not null default false,
  summaries integer not null default 0,
  steps integer not null default 0,
  attempt integer not null default 0,
  faults integer not null default 0,
  input_tokens bigint not null default 0,
  output_tokens bigint not null default 0,
  moved_at timestamptz not null default now(),
  created_at timestamptz not null default now(),
  unique (conversation_id, request_id)
);
create index on turns (conversation_id, position);
create unique index on turns (conversation_id) where status = 'running';
create index on turns (conversation_id, position) where status in ('queued', 'running');

create table messages (
  turn_id uuid not null references turns on delete cascade,
  step integer not null,
  role text not null,
  text text not null,
  opaque json,
  refused_by text,
  primary key (turn_id, step)
);

create table calls (
  id text primary key,
  turn_id uuid not null references turns on delete cascade,
  conversation_id uuid not null,
  step integer not null,
  position integer not null,
  tool text not null,
  input json not null,
  digest text,
  subject json,
  requester_id text not null references people,
  channel text not null,
  rule text,
  status text not null,
  output text,
  happened boolean,
  serial bigint generated always as identity,
  started_at timestamptz,
  claim_expires_at timestamptz,
  unique (turn_id, step, position)
);
create index on calls (turn_id) where status in ('waiting', 'running');
create index on calls (serial) where status = 'unknown' and happened is null;

create table attachments (
  id uuid primary key default gen_random_uuid(),
  conversation_id uuid not null references conversations on delete cascade,
  turn_id uuid references turns on delete cascade,
  position integer,
  name text not null,
  kind text not null,
  bytes integer not null,
  ends text,
  media_type text,
  data bytea,
  refused_by text,
  created_at timestamptz not null default now()
);
create index on attachments (conversation_id);
create index on attachments (turn_id);

create table stored_texts (
  conversation_id uuid not null,
  handle text not null,
  call_id text unique references calls on delete cascade,
  attachment_id uuid unique references attachments on delete cascade,
  length integer not null,
  text text not null,
  primary key (conversation_id, handle)
);

create table approvals (
  id uuid primary key default gen_random_uuid(),
  position bigint generated always as identity unique,
  call_id text not null unique references calls on delete cascade,
  summary text not null,
  warning text,
  digest text not null,
  requirements json not null,
  audience text[] not null,
  editors json not null default '[]',
  asked_at timestamptz not null default clock_timestamp(),
  reminded_seconds integer not null default 0,
  status text not null default 'pending',
  decided_by text references people,
  decided_through text,
  reason text,
  settled_at timestamptz,
  expires_at timestamptz not null,
  created_at timestamptz not null default now()
);
create index on approvals (status, position);

create table votes (
  approval_id uuid not null references approvals on delete cascade,
  person_id text not null references people,
  channel text not null,
  reason text,
  created_at timestamptz not null default clock_timestamp(),
  primary key (approval_id, person_id)
);

create table events (
  conversation_id uuid not null references conversations on delete cascade,
  seq integer not null,
  turn_id uuid not null,
  position bigint generated always as identity unique,
  data json not null,
  created_at timestamptz not null default now(),
  primary key (conversation_id, seq)
);
create index on events (turn_id);

-- Text that is still arriving. It is unlogged, because the step is taken again if it is lost.
create unlogged table deltas (
  id bigint generated always as identity primary key,
  conversation_id uuid not null,
  turn_id uuid not null references turns on delete cascade,
  data json not null
);
create index on deltas (conversation_id, id);
create index on deltas (turn_id);

-- It refers to no other table, so that it outlives whatever it speaks of.
create table audit (
  seq bigint primary key,
  at timestamptz(3) not null,
  kind text not null,
  actor json,
  channel text,
  conversation_id uuid,
  call_id text,
  rule text,
  details json not null,
  content_digest text,
  hash text not null
);
create index on audit (call_id);
create index on audit (conversation_id);

create function refuse_change() returns trigger language plpgsql as $$
begin
  raise 'The audit log is append-only';
end $$;
create trigger append_only before update or delete or truncate on audit
  for each statement execute function refuse_change();

-- Deleting a row here erases an entry's text and leaves the chain whole.
create table audit_content (
  seq bigint primary key,
  salt text not null,
  content json not null
);

create table audit_head (
  only_row boolean primary key default true check (only_row),
  seq bigint not null default 0,
  signature text not null default ''
);
insert into audit_head default values;
`;
