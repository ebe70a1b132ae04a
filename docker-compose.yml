# Needs a countersign.yaml and a .env beside this file. See docs/reference/docker.md.
name: countersign

x-node: &node
  build:
    context: .
    args:
      AGENT_PACKAGES: ${AGENT_PACKAGES:-}
  env_file: .env
  environment:
    REDIS_URL: redis://:${REDIS_PASSWORD:?put one in .env, made with openssl rand -hex 32}@redis:6379
  volumes:
    - type: bind
      source: ./countersign.yaml
      target: /srv/countersign/countersign.yaml
      read_only: true
      bind:
        create_host_path: false
  depends_on:
    redis:
      condition: service_healthy
  cap_drop: [ALL]
  restart: unless-stopped
  stop_grace_period: 1m

services:
  redis:
    image: redis:7.4-alpine
    command:
      - redis-server
      - --requirepass
      - ${REDIS_PASSWORD}
      - --appendonly
      - "yes"
      # A webhook is acknowledged only once it is on disk.
      - --appendfsync
      - always
      - --maxmemory-policy
      - noeviction
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    volumes:
      - redis:/data
    healthcheck:
      test: redis-cli ping | grep -q PONG
      interval: 5s
      start_period: 1m
    restart: unless-stopped

  web:
    <<: *node
    command: serve --role web --host 0.0.0.0 --port 4180
    ports:
      - ${WEB_ADDRESS:-127.0.0.1:4180}:4180
    security_opt:
      - no-new-privileges:true

  worker:
    <<: *node
    command: serve --role worker --host 127.0.0.1 --port 4180
    deploy:
      replicas: ${WORKERS:-1}
    # Docker's defaults for the last three block bubblewrap. docs/reference/docker.md says what these cost.
    security_opt:
      - no-new-privileges:true
      - seccomp=./docker/seccomp.json
      - apparmor=${APPARMOR_PROFILE:-unconfined}
      - systempaths=unconfined

volumes:
  redis:
