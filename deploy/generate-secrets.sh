#!/bin/sh
# Runs as root before every start of docker-compose.yml. It makes the secrets that are missing, and
# hands each service its own in a volume that no other mounts.
set -eu
cd "$1"
umask 077

POSTGRES_USER_ID=999
OTHERS_USER_ID=1000

# Writes standard input to a file that only this user may read, whole or not at all.
hand() {
  cat >"$2.draft"
  chown "$1" "$2.draft"
  sync "$2.draft"
  mv "$2.draft" "$2"
}

generate() {
  [ -s "$2" ] || od -An -v -N32 -tx1 /dev/urandom | tr -d ' \n' | hand "$1" "$2"
}

for name in postgres rove temporal; do generate $POSTGRES_USER_ID "postgres/$name"; done
generate $OTHERS_USER_ID rove/secret

hand $OTHERS_USER_ID temporal/password <postgres/temporal
hand $OTHERS_USER_ID rove/settings.env <<SETTINGS
DATABASE_URL=postgres://rove:$(cat postgres/rove)@postgres/rove
ROVE_SECRET=$(cat rove/secret)
SETTINGS
