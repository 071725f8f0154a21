export const tools = `
create table vault (
  owner text not null,
  name text not null,
  sealed text not null,
  primary key (owner, name)
);

-- Every table that tools or instructions are read from counts its changes here, by trigger.
create table catalog (
  only_row boolean primary key default true check (only_row),
  version bigint not null default 0
);
insert into catalog default values;

create function note_catalog_change() returns trigger language plpgsql as $$
begin
  update catalog set version = version + 1;
  return null;
end $$;

alter table conversations add found_tools text[] not null default '{}';
alter table turns add unavailable text[] not null default '{}';
alter table approvals add stale_because text;
`;
