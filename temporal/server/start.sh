#!/bin/sh
# Brings Temporal's databases up to date, and then becomes its server. Every step is safe to repeat.
set -eu

POSTGRES_PWD="${POSTGRES_PWD:-$(cat "$POSTGRES_PWD_FILE")}"
export POSTGRES_PWD

sql() {
  SQL_PASSWORD="$POSTGRES_PWD" temporal-sql-tool --plugin "$DB" \
    --ep "$POSTGRES_SEEDS" --port "$DB_PORT" --user "$POSTGRES_USER" --db "$@"
}

prepare() {
  sql "$1" create
  sql "$1" setup-schema -v 0.0
  sql "$1" update-schema -d "/etc/temporal/schema/postgresql/v12/$2/versioned"
}

prepare temporal temporal
prepare temporal_visibility visibility

# Only a running server can create the namespace. Histories hold no content, so three days is plenty.
until temporal operator namespace describe --namespace default; do
  temporal operator namespace create --namespace default --retention 72h || true
  sleep 2
done >/dev/null 2>&1 &

exec temporal-server start
