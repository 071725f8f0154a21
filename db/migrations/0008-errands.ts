export const errands = `
alter table turns add errand boolean not null default false;
alter table turns add job json;
drop index turns_conversation_id_idx;
create unique index on turns (conversation_id) where status = 'running' and not errand;
`;
