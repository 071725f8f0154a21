/** Rove on Railway: `railway config apply`. See docs/railway.md. */
import { defineRailway, image, postgres, project, service } from "railway/iac";

export default defineRailway(({ shared }) => {
  const database = postgres("postgres");

  const temporal = service("temporal", {
    build: { builder: "DOCKERFILE", dockerfilePath: "temporal/server/Dockerfile" },
    // It is a cluster of one.
    deploy: { restartPolicyType: "ALWAYS", overlapSeconds: 0 },
    env: {
      POSTGRES_SEEDS: database.env.PGHOST,
      POSTGRES_USER: database.env.PGUSER,
      POSTGRES_PWD: database.env.PGPASSWORD,
      // Railway's Postgres takes 100 connections in all.
      SQL_MAX_CONNS: "5",
      SQL_MAX_IDLE_CONNS: "5",
      SQL_VIS_MAX_CONNS: "2",
      SQL_VIS_MAX_IDLE_CONNS: "2",
    },
  });
  const TEMPORAL_ADDRESS = "temporal.railway.internal:7233";

  const temporalUi = service("temporal-ui", {
    source: image("temporalio/ui:2.52.1"),
    env: {
      TEMPORAL_ADDRESS,
      TEMPORAL_UI_PUBLIC_PATH: "/temporal",
      TEMPORAL_NOTIFY_ON_NEW_VERSION: "false",
    },
  });

  const replica = {
    build: { builder: "DOCKERFILE", dockerfilePath: "Dockerfile" },
    healthcheck: "/ready",
    // By default Railway kills a replica as soon as it has asked it to stop.
    deploy: { restartPolicyType: "ALWAYS", drainingSeconds: 45 },
  } as const;
  const settings = {
    PORT: "3000",
    DATABASE_URL: database.env.DATABASE_URL,
    TEMPORAL_ADDRESS,
    TEMPORAL_UI_URL: "http://temporal-ui.railway.internal:8080",
    ROVE_URL: shared.ROVE_URL,
    ROVE_SECRET: shared.ROVE_SECRET,
    RAILWAY_TOKEN: shared.ROVE_SANDBOX_TOKEN,
  };
  const api = service("api", { ...replica, env: { ...settings, ROVE_ROLE: "api" } });
  const worker = service("worker", { ...replica, env: { ...settings, ROVE_ROLE: "worker" } });

  return project("rove", { resources: [database, temporal, temporalUi, api, worker] });
});
