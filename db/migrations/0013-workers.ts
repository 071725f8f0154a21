export const workers = `
create table workers (
  id uuid primary key,
  shell json not null,
  started_at timestamptz not null default clock_timestamp(),
  alive_until timestamptz not null
);

create trigger catalog after insert on workers for each row execute function note_catalog_change();
`;
