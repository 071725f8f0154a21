export const channels = `
-- A thread's conversation has no owner, and each turn has its own author.
alter table conversations alter owner_id drop not null;
alter table conversations add followed boolean not null default false;
alter table turns add author_id text references people;
update turns set author_id = owner_id from conversations where conversations.id = conversation_id;
alter table turns alter author_id set not null;
create index on turns (author_id);

create table guests (
  id text primary key references people,
  connection text not null,
  tenant text not null,
  user_id text not null,
  linked_to text references people,
  known_emails text[] not null default '{}',
  described_at timestamptz,
  unlinked_self boolean not null default false,
  unique (connection, tenant, user_id),
  unique (connection, tenant, linked_to)
);

create table link_codes (
  person_id text primary key references people on delete cascade,
  code_hash text not null unique,
  sent_by text references guests,
  expires_at timestamptz not null
);

create table destinations (
  connection text not null,
  tenant text not null,
  destination text not null,
  name text,
  is_public boolean not null,
  is_shared boolean not null,
  checked_at timestamptz not null,
  unanswered_at timestamptz,
  primary key (connection, tenant, destination)
);

create table threads (
  conversation_id uuid primary key references conversations on delete cascade,
  connection text not null,
  tenant text not null,
  destination text not null,
  thread text not null,
  direct boolean not null,
  started_by text not null references guests,
  muted boolean not null default false,
  read_up_to text,
  unique (connection, tenant, destination, thread)
);

-- Kept for good, and holding no text, so that no event is ever taken twice.
create table receipts (
  connection text not null,
  key text not null,
  primary key (connection, key)
);

create table arrivals (
  position bigint generated always as identity primary key,
  conversation_id uuid not null references threads on delete cascade,
  guest_id text not null references guests,
  ref text not null,
  text text not null,
  attached json,
  tries integer not null default 0,
  created_at timestamptz not null default now()
);
create index on arrivals (conversation_id);

create table undelivered_events (
  conversation_id uuid not null references conversations on delete cascade,
  seq integer not null,
  primary key (conversation_id, seq)
);

create table slots (
  conversation_id uuid not null references conversations on delete cascade,
  connection text not null,
  destination text not null,
  thread text,
  slot text not null,
  ref text,
  primary key (conversation_id, connection, destination, slot)
);

create table deliveries (
  id uuid primary key default gen_random_uuid(),
  position bigint generated always as identity unique,
  conversation_id uuid not null references conversations on delete cascade,
  connection text not null,
  destination text not null,
  thread text,
  kind text not null,
  slot text,
  payload json,
  status text not null default 'waiting',
  tries integer not null default 0,
  checks integer not null default 0,
  problem text,
  dismissed boolean not null default false,
  may_arrive_until timestamptz,
  due_at timestamptz not null default clock_timestamp(),
  created_at timestamptz not null default now(),
  finished_at timestamptz,
  check ((payload is null) = (finished_at is not null))
);
create index on deliveries (conversation_id, position);
create index on deliveries (conversation_id) where finished_at is null;
create index on deliveries (connection, finished_at);

create table slack (
  only_row boolean primary key default true check (only_row),
  settings json not null,
  workspace json not null,
  last_event_at timestamptz,
  socket_up_at timestamptz,
  socket_lost_at timestamptz,
  socket_problem text,
  problem text,
  problem_at timestamptz
);
`;
