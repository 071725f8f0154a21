# Rove, for an outside Postgres and Temporal. See docs/deploying.md.
ARG NODE_IMAGE=node:24-trixie-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /opt/rove
COPY package.json package-lock.json ./
# Only the tests read GitHub's 400 MB description of its API.
RUN npm pkg delete devDependencies.@octokit/openapi \
  && npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npx tsc \
  && node dist/temporal/bundle.js \
  && NODE_ENV=production npx vite build web \
  && npm ci --omit=dev --ignore-scripts --no-audit --no-fund

FROM ${NODE_IMAGE}
# `rove backup` needs a client as new as its server, and Debian's is older than 18.
RUN apt-get update \
  && apt-get install --yes --no-install-recommends \
    bubblewrap ca-certificates curl git jq postgresql-common procps tini \
  && /usr/share/postgresql-common/pgdg/apt.postgresql.org.sh -y \
  && apt-get install --yes --no-install-recommends postgresql-client-18 \
  && rm -rf /var/lib/apt/lists/* \
  && install -d -o 1000 -g 1000 -m 700 /var/lib/rove /var/lib/rove/work \
  && ln -s /opt/rove/bin/rove.js /usr/local/bin/rove
COPY --from=build /opt/rove/node_modules /opt/rove/node_modules
COPY --from=build /opt/rove/dist /opt/rove/dist
COPY package.json environment.yml LICENSE /opt/rove/
COPY launcher /opt/rove/launcher
COPY bin /opt/rove/bin

# `container` keeps unsandboxed commands off by default, under a runtime that leaves no other sign.
ENV NODE_ENV=production PORT=3000 ROVE_HOST=0.0.0.0 ROVE_DATA_DIR=/var/lib/rove container=oci
USER 1000:1000
WORKDIR /var/lib/rove
EXPOSE 3000
HEALTHCHECK --interval=5s --timeout=5s --start-period=120s \
  CMD curl --fail --silent --noproxy '*' "http://127.0.0.1:$PORT/ready"
ENTRYPOINT ["tini", "--"]
CMD ["rove", "serve"]
