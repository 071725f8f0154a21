-- Postgres's image runs this once, on an empty volume. Neither user can open the other's content.
\set rove_password `cat /run/secrets/rove`
\set temporal_password `cat /run/secrets/temporal`

create role temporal login createdb password :'temporal_password';
create role rove login password :'rove_password';
create database rove owner rove;
revoke all on database rove from public;

-- Only a superuser may.
\connect rove
create extension vector;
