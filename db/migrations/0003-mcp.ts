export const mcp = `
create table mcp_servers (
  id uuid primary key,
  name text not null,
  enabled boolean not null default true,
  revision uuid not null,
  sealed_target text not null,
  sealed_grant text,
  client_issuer text,
  challenge json,
  renewing_until timestamptz,
  tools json not null default '[]',
  tools_digest text not null default '',
  switched_off text[] not null default '{}',
  status text not null default 'checking',
  message text not null default '',
  checked_at timestamptz,
  check_at timestamptz not null default now()
);
create unique index mcp_servers_name on mcp_servers (lower(name));

create table mcp_sign_ins (
  state_hash text primary key,
  server_id uuid not null references mcp_servers on delete cascade,
  person_id text not null,
  sealed text not null,
  expires_at timestamptz not null
);

-- Deferred, so that the catalog's one row is locked last.
create constraint trigger mcp_servers_counted after insert or delete on mcp_servers
  deferrable initially deferred for each row execute function note_catalog_change();
create constraint trigger mcp_servers_changed after update on mcp_servers
  deferrable initially deferred for each row
  when ((old.enabled, old.revision, old.tools_digest, old.switched_off, old.status)
    is distinct from (new.enabled, new.revision, new.tools_digest, new.switched_off, new.status))
  execute function note_catalog_change();
`;
