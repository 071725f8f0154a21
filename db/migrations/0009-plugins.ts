export const plugins = `
create table plugin_sources (
  repo text primary key,
  approved boolean not null,
  has_token boolean not null default false
);

-- Never deleted, so that neither pruning nor removing frees a version for other bytes.
create table plugin_pins (
  digest text primary key,
  repo text not null,
  plugin_id text not null,
  version text not null,
  format text not null,
  tag text not null,
  commit text not null,
  asset_id bigint,
  unique (repo, plugin_id, version)
);

create table plugin_installations (
  id uuid primary key,
  repo text not null references plugin_sources,
  plugin_id text not null,
  revision uuid not null,
  configuration json not null,
  active_digest text references plugin_pins,
  active_configuration json,
  secrets_digest text not null default '',
  switched_off json not null default '{"tools": [], "skills": []}',
  unique (repo, plugin_id),
  check ((active_digest is null) = (active_configuration is null))
);
create unique index on plugin_installations (plugin_id) where active_digest is not null;

create table plugin_versions (
  digest text primary key references plugin_pins,
  installation_id uuid not null references plugin_installations on delete cascade,
  name text not null,
  manifest json,
  contents json,
  prepared_at timestamptz not null default clock_timestamp(),
  activated_at timestamptz
);
create index on plugin_versions (installation_id);

alter table skills add installation_id uuid references plugin_installations;
alter table mcp_servers add installation_id uuid references plugin_installations;

create constraint trigger catalog after insert or update or delete on plugin_installations
  initially deferred for each row execute function note_catalog_change();
`;
