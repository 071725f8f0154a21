#!/usr/bin/env bash
# Builds the images, starts docker-compose.yml under a name of its own, tries it and removes it.
set -euo pipefail
cd "$(dirname "$0")/.."

export PORT=3917 ROVE_URL=http://localhost:3917
compose() { docker compose --project-name rove-smoke "$@"; }
finish() {
  [ "$1" = 0 ] || compose logs --tail 100
  compose down --volumes
}
trap 'finish $?' EXIT

ask() { curl --fail --silent --show-error "$ROVE_URL$1"; }

compose up --detach --build --wait --wait-timeout 600
ask /health | jq --exit-status '.ok and .postgres and .temporal and .worker'
[[ "$(ask /setup)" == *"<script"* ]]
[ "$(compose exec -T api id -u)" != 0 ]
compose exec -T api pg_dump --version

# A second start must find the secrets of the first.
compose down
compose up --detach --wait --wait-timeout 600
ask /health | jq --exit-status '.ok and .worker'
