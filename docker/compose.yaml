# Copy env.example to .env and fill it in, then: docker compose up --detach --build
name: driftmap

x-driftmap: &driftmap
  image: driftmap:local
  pull_policy: never
  restart: unless-stopped
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 50s
  volumes:
    - ./config:/etc/driftmap:ro
    - signing-key:/var/lib/driftmap
  depends_on:
    postgres: {condition: service_healthy}

x-database: &database
  DATABASE_URL: postgresql://driftmap@postgres:5432/driftmap
  PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}

x-bot: &bot
  AUDIT_KEY: ${AUDIT_KEY:?set it in .env}
  BOT_URL: ${BOT_URL:?set it in .env}
  BOT_MODEL: ${BOT_MODEL:?set it in .env}

x-proxy: &proxy
  <<: *driftmap
  command: [serve]
  environment:
    <<: [*database, *bot]
    WEB_KEY: ${WEB_KEY:?set it in .env}
    BOT_KEY: ${BOT_KEY:?set it in .env}
    HEALTH_URL: http://127.0.0.1:8080/healthz
  # A proxy needs no signing key, and serves whether or not the database is up.
  volumes: ["./config:/etc/driftmap:ro"]
  depends_on: {}
  networks:
    default: {aliases: [proxy]}

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: driftmap
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, driftmap]
      interval: 5s
      retries: 20

  proxy-1:
    <<: *proxy
    # Only this service builds: builds run in parallel, and two that export one tag collide.
    pull_policy: build
    build: {context: .., dockerfile: docker/Dockerfile}
    ports: ["127.0.0.1:8080:8080"]

  proxy-2:
    <<: *proxy
    ports: ["127.0.0.1:8082:8080"]

  worker:
    <<: *driftmap
    command: [worker, --first-audits]
    environment:
      <<: [*database, *bot]
      HEALTH_URL: http://127.0.0.1:8081/healthz
    depends_on:
      postgres: {condition: service_healthy}
      proxy-1: {condition: service_healthy}

  dashboard:
    <<: *driftmap
    command: [dashboard]
    environment:
      <<: *database
      HEALTH_URL: http://127.0.0.1:8501/_stcore/health
    ports: ["127.0.0.1:8501:8501"]

  prometheus:
    image: prom/prometheus:v3.5.0
    profiles: [monitoring]
    restart: unless-stopped
    volumes: ["./prometheus:/etc/prometheus:ro", "metrics:/prometheus"]
    ports: ["127.0.0.1:9090:9090"]

volumes:
  database:
  metrics:
  signing-key:
