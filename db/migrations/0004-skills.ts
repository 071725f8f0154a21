export const skills = `
create table skills (
  name text primary key,
  description text not null,
  header text not null,
  body text not null,
  body_length integer not null,
  revision uuid not null,
  enabled boolean not null default true,
  always_on boolean not null default false
);

create table skill_files (
  skill text not null references skills on update cascade on delete cascade,
  path text not null,
  text text not null,
  primary key (skill, path)
);

create table bundles (
  name text primary key,
  enabled boolean not null default true
);

create table bundle_skills (
  skill text not null references skills on update cascade on delete cascade,
  bundle text not null references bundles on delete cascade,
  primary key (skill, bundle)
);
create index on bundle_skills (bundle);

-- Deferred, so that the catalog's row is locked last. Files change only along with their skill's row.
create constraint trigger catalog after insert or update or delete on skills
  initially deferred for each row execute function note_catalog_change();
create constraint trigger catalog after insert or update or delete on bundles
  initially deferred for each row execute function note_catalog_change();
create constraint trigger catalog after insert or update or delete on bundle_skills
  initially deferred for each row execute function note_catalog_change();
`;
