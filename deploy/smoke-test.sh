#!/usr/bin/env bash
# Builds the images, starts docker-compose.yml under a name of its own, tries it and removes it.
set -euo pipefail
cd "$(dirname "$0")/.."

export PORT=3917 ROVE_URL=http://localhost:3917
backup="$(mktemp)"
compose() { docker compose --project-name rove-smoke "$@"; }
finish() {
  [ "$1" = 0 ] || compose logs --tail 100
  compose down --volumes
  rm "$backup"
}
trap 'finish $?' EXIT

ask() { curl --fail --silent --show-error "$ROVE_URL$1"; }

compose up --detach --build --wait --wait-timeout 600
ask /health | jq --exit-status '.ok and .postgres and .temporal and .worker'
[[ "$(ask /setup)" == *"<script"* ]]
[ "$(compose exec -T api id -u)" != 0 ]
compose exec -T worker rove doctor --env-file /run/secrets/settings.env

# With no worker, the api fails its health and stays in rotation.
compose stop worker
ask /ready | jq --exit-status .ok
[ "$(curl --silent --output /dev/null --write-out '%{http_code}' "$ROVE_URL/health")" = 503 ]

# A backup and a restore as docs/deploying.md gives them, which must find the secrets of the first start.
compose exec -T api rove backup --env-file /run/secrets/settings.env --force /tmp/backup
compose cp api:/tmp/backup "$backup"
compose down
docker volume rm rove-smoke_postgres
compose run --rm -T api sh -c \
  'cat >/tmp/backup && rove restore --env-file /run/secrets/settings.env /tmp/backup' <"$backup"
compose up --detach --wait --wait-timeout 600
ask /health | jq --exit-status '.ok and .worker'
