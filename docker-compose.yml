# Rove on one machine: `docker compose up --detach --build --wait`. See docs/deploying.md.
name: rove

# Docker's default keeps a container's output until the disk is full.
x-logging: &logging { driver: local }

x-rove: &rove
  build: .
  logging: *logging
  restart: unless-stopped
  env_file:
    - path: .env
      required: false
  environment: &settings
    PORT: "3000"
    ROVE_HOST: 0.0.0.0
    ROVE_DATA_DIR: /var/lib/rove
    ROVE_URL: ${ROVE_URL:-http://localhost:${PORT:-3000}}
    TEMPORAL_ADDRESS: temporal:7233
    TEMPORAL_UI_URL: http://temporal-ui:8080
  command: [rove, serve, --env-file, /run/secrets/settings.env]
  networks: [default, inside]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Longer than ROVE_LINGER_SECONDS and ROVE_DRAIN_SECONDS together.
  stop_grace_period: 45s
  depends_on:
    postgres: { condition: service_healthy }
    temporal: { condition: service_healthy }

services:
  api:
    <<: *rove
    environment:
      <<: *settings
      ROVE_ROLE: api
    # Rove speaks plain HTTP, so others reach it through a proxy on this machine.
    ports: ["127.0.0.1:${PORT:-3000}:3000"]
    volumes:
      - rove-secrets:/run/secrets:ro

  worker:
    <<: *rove
    environment:
      <<: *settings
      ROVE_ROLE: worker
    deploy: { replicas: 2 }
    volumes:
      - rove-secrets:/run/secrets:ro
      - work:/var/lib/rove/work

  secrets:
    image: &postgres pgvector/pgvector:pg18-trixie
    entrypoint: [sh, /generate-secrets.sh, /secrets]
    network_mode: none
    volumes:
      - ./deploy/generate-secrets.sh:/generate-secrets.sh:ro
      - postgres-secrets:/secrets/postgres
      - temporal-secrets:/secrets/temporal
      - rove-secrets:/secrets/rove

  postgres:
    image: *postgres
    logging: *logging
    # Docker's ten seconds would cut its last checkpoint short.
    stop_grace_period: 60s
    restart: unless-stopped
    environment:
      POSTGRES_PASSWORD_FILE: /run/secrets/postgres
    # A failed statement or row may hold a conversation's text, which no log may keep.
    command:
      - postgres
      - --max_connections=300
      - --log_min_error_statement=panic
      - --log_error_verbosity=terse
    shm_size: 256mb
    networks: [inside]
    volumes:
      - postgres:/var/lib/postgresql
      - postgres-secrets:/run/secrets:ro
      - ./deploy/create-databases.sql:/docker-entrypoint-initdb.d/create-databases.sql:ro
    healthcheck:
      # Over TCP, which stays closed until the databases have been created.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]
      interval: 5s
      start_period: 120s
    depends_on:
      secrets: { condition: service_completed_successfully }

  temporal:
    build: { context: ., dockerfile: temporal/server/Dockerfile }
    logging: *logging
    restart: unless-stopped
    init: true
    environment:
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD_FILE: /run/secrets/password
    networks: [inside]
    volumes:
      - temporal-secrets:/run/secrets:ro
    depends_on:
      postgres: { condition: service_healthy }

  # It has no sign-in of its own. Rove shows it to admins at /temporal.
  temporal-ui:
    image: temporalio/ui:2.52.1
    logging: *logging
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_UI_PUBLIC_PATH: /temporal
      TEMPORAL_NOTIFY_ON_NEW_VERSION: "false"
    networks: [inside]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/temporal/api/v1/settings"]
      interval: 10s
      start_period: 60s
    depends_on:
      temporal: { condition: service_healthy }

networks:
  inside: { internal: true }

volumes:
  postgres:
  work:
  postgres-secrets:
  temporal-secrets:
  rove-secrets:
