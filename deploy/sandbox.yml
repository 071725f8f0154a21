# Lets bubblewrap work in the workers, at a price that docs/deploying.md explains:
#   docker compose --file docker-compose.yml --file deploy/sandbox.yml up --detach --build --wait
services:
  worker:
    security_opt:
      - seccomp=unconfined # to create namespaces
      - apparmor=unconfined # to mount in them
      - systempaths=unconfined # to mount a /proc of their own
