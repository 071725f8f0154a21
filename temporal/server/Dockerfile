# Temporal's production server on Postgres, with the tools that prepare its databases and namespace.
# Build it from the repository's root. Raise the version by one minor release at a time.
ARG TEMPORAL_VERSION=1.31.2

FROM temporalio/server:${TEMPORAL_VERSION} AS server

FROM temporalio/admin-tools:${TEMPORAL_VERSION}
COPY --from=server /usr/local/bin/temporal-server /usr/local/bin/
COPY temporal/server/start.sh temporal/server/dynamic.yaml /etc/temporal/rove/

# The server fills its built-in configuration from these. The number of shards can never be changed.
ENV DB=postgres12 \
  DB_PORT=5432 \
  NUM_HISTORY_SHARDS=64 \
  SQL_MAX_CONNS=10 \
  SQL_MAX_IDLE_CONNS=10 \
  SQL_VIS_MAX_CONNS=4 \
  SQL_VIS_MAX_IDLE_CONNS=4 \
  BIND_ON_IP=0.0.0.0 \
  TEMPORAL_BROADCAST_ADDRESS=127.0.0.1 \
  DYNAMIC_CONFIG_FILE_PATH=/etc/temporal/rove/dynamic.yaml \
  LOG_LEVEL=warn

EXPOSE 7233
HEALTHCHECK --interval=10s --timeout=10s --start-period=180s \
  CMD ["temporal", "operator", "namespace", "describe", "--namespace", "default"]
CMD ["sh", "/etc/temporal/rove/start.sh"]
