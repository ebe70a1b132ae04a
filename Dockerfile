FROM node:22-bookworm-slim AS base

FROM base AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json tsconfig.build.json ./
COPY scripts/build-dashboard.ts scripts/
COPY src src
RUN npm run build \
  && chmod +x dist/cli/main.js \
  && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM base
RUN apt-get update \
  && apt-get install --yes --no-install-recommends bubblewrap ca-certificates git git-lfs openssh-client procps tini \
  && rm -rf /var/lib/apt/lists/*

# npm packages of agent CLIs, separated by spaces. See docs/reference/docker.md.
ARG AGENT_PACKAGES=""
RUN if [ -n "$AGENT_PACKAGES" ]; then npm install --global $AGENT_PACKAGES && npm cache clean --force; fi

COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
COPY package.json prompts.yaml /app/
RUN ln -s /app/dist/cli/main.js /usr/local/bin/countersign \
  && install -d -o node -g node /srv/countersign/.countersign

# countersign.yaml is mounted here, which puts the default dataDir on the volume.
WORKDIR /srv/countersign
VOLUME /srv/countersign/.countersign
USER node
EXPOSE 4180
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:4180/healthz').then((reply) => process.exit(reply.ok ? 0 : 1))"]
ENTRYPOINT ["tini", "--", "countersign"]
CMD ["serve", "--host", "0.0.0.0", "--port", "4180"]
