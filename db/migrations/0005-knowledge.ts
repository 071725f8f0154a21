// Nothing here needs pgvector, which is installed only when an embedding model is chosen.
export const knowledge = `
create table knowledge (
  only_row boolean primary key default true check (only_row),
  has_passages boolean not null default false,
  embedding jsonb,
  embedding_problem text,
  embedding_due_at timestamptz not null default now()
);
insert into knowledge default values;

create constraint trigger knowledge_changed after update on knowledge
  deferrable initially deferred for each row
  when (old.has_passages <> new.has_passages) execute function note_catalog_change();

create table documents (
  id uuid primary key default gen_random_uuid(),
  path text collate "C" not null unique,
  title text not null,
  status text not null check (status in ('waiting', 'ready', 'failed')),
  problem text,
  passages integer not null default 0,
  bytes integer not null,
  digest text not null,
  upload bytea check ((upload is not null) = (status = 'waiting')),
  attempts integer not null default 0,
  updated_at timestamptz not null default now()
);
create index on documents (attempts, updated_at) where status = 'waiting';

-- A search visits many rows and needs only their ids, so the long values are kept out of them.
create table passages (
  id bigint generated always as identity primary key,
  document_id uuid not null references documents on delete cascade,
  ordinal integer not null,
  key text not null,
  page integer,
  headings text[] not null,
  text text not null,
  words tsvector not null,
  label_words tsvector not null,
  unique (document_id, ordinal)
) with (toast_tuple_target = 128);
-- Every search reads all of an index's pending list, which a bulk load fills.
create index on passages using gin (words) with (gin_pending_list_limit = 512);
create index on passages using gin (label_words) with (gin_pending_list_limit = 64);

-- One for each passage. It has no signs until it is embedded.
create table passage_vectors (
  passage_id bigint primary key references passages on delete cascade,
  refusals integer not null default 0,
  signs bit varying,
  vector real[]
);
alter table passage_vectors alter vector set storage external;
create index on passage_vectors (refusals, passage_id) where signs is null;
`;
