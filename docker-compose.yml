# Sluice with nothing embedded. See docs/compose.md.
#
#   docker compose up --detach --scale worker=2
#   docker compose exec cloud sluice user add you@example.com --role admin
#   docker compose exec cloud sluice token create you@example.com
name: sluice

x-health: &health
  interval: 5s
  timeout: 5s
  retries: 6
  start_period: 1m

x-service: &service
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: &logging
    driver: local # it rotates

x-sluice: &sluice
  <<: *service
  build: .
  environment:
    SLUICE_DATABASE_URL: postgres://sluice@postgres:5432/sluice?passfile=/passwords/sluice/pgpass
    TEMPORAL_ADDRESS: temporal:7233
    SLUICE_URL: ${SLUICE_URL:-http://localhost:8080}
    SLUICE_TEMPORAL_UI_URL: ${SLUICE_TEMPORAL_UI_URL:-http://localhost:8233}
    SLUICE_SMTP_URL: ${SLUICE_SMTP_URL:-smtp://mail:1025}
    SLUICE_MAIL_FROM: ${SLUICE_MAIL_FROM:-sluice@example.com}
    # These have a value only if your shell or .env gives one.
    SENDGRID_API_KEY:
    SENDGRID_HOST:
    SLUICE_SMTP_CA_FILE:
    SLUICE_LOG_LEVEL:
    SLUICE_POOLS:
    SLUICE_WEBHOOK_URL:
    SLUICE_WEBHOOK_SECRET:
    SLUICE_HISTORY_DAYS:
    SLUICE_AGENT_SILENCE:
  env_file:
    # The variables that your connections name. Any other format would expand a $ in a password.
    - {path: agents.env, required: false, format: raw}
  volumes:
    - data:/data
    - sluice-password:/passwords/sluice:ro
  depends_on:
    temporal-namespace: {condition: service_completed_successfully}
    postgres: {condition: service_healthy}
  healthcheck:
    <<: *health
    test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/healthz"]
  stop_grace_period: 2m # an Agent hands its work over at the next boundary

x-temporal-tools: &temporal-tools
  <<: *service
  image: temporalio/admin-tools:1.32.1
  restart: on-failure:10

services:
  cloud:
    <<: *sluice
    command: [serve, --listen, "0.0.0.0:8080", --dir, /data]
    ports: ["127.0.0.1:8080:8080"]

  worker:
    <<: *sluice
    command: [worker, --agent, plant, --listen, "0.0.0.0:8080", --dir, /data]

  postgres:
    image: postgres:18.6-alpine3.24
    restart: unless-stopped
    logging: *logging
    entrypoint: [sh, /postgres.sh] # the image leaves root before it starts the server
    shm_size: 256mb
    volumes:
      - postgres:/var/lib/postgresql
      - sluice-password:/passwords/sluice
      - temporal-password:/passwords/temporal
      - ./deploy/postgres.sh:/postgres.sh:ro
      - ./deploy/databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro
    healthcheck:
      <<: *health
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres] # while it sets up, it listens on a socket alone

  temporal-schema:
    <<: *temporal-tools
    command: [sh, /temporal-schema.sh]
    environment:
      SQL_PLUGIN: postgres12
      SQL_HOST: postgres
      SQL_PORT: "5432"
      SQL_USER: temporal
    volumes:
      - temporal-password:/passwords/temporal:ro
      - ./deploy/temporal-schema.sh:/temporal-schema.sh:ro
    depends_on:
      postgres: {condition: service_healthy}

  temporal:
    <<: *service
    image: temporalio/server:1.32.1
    command: [sh, -c, "POSTGRES_PWD=$$(cat /passwords/temporal/password) exec /etc/temporal/entrypoint.sh"]
    environment:
      DB: postgres12
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      BIND_ON_IP: 0.0.0.0
      LOG_LEVEL: warn
      DYNAMIC_CONFIG_FILE_PATH: /temporal.yaml
    ports: ["127.0.0.1:7233:7233"] # it has no authentication
    volumes:
      - temporal-password:/passwords/temporal:ro
      - ./deploy/temporal.yaml:/temporal.yaml:ro
    depends_on:
      temporal-schema: {condition: service_completed_successfully}
    healthcheck:
      <<: *health
      test: [CMD, nc, -z, 127.0.0.1, "7233"]

  temporal-namespace:
    <<: *temporal-tools
    command: [sh, /temporal-namespace.sh]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    volumes:
      - ./deploy/temporal-namespace.sh:/temporal-namespace.sh:ro
    depends_on:
      temporal: {condition: service_healthy}

  temporal-ui:
    <<: *service
    image: temporalio/ui:2.55.0
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_CORS_ORIGINS: http://localhost:8233
      TEMPORAL_CSRF_COOKIE_INSECURE: "true" # it is served over plain HTTP
      TEMPORAL_DISABLE_NEWS_FETCH: "true"
    ports: ["127.0.0.1:8233:8080"] # it has no login
    depends_on:
      temporal: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/healthz"]

  mail:
    <<: *service
    image: axllent/mailpit:v1.30.5
    user: "65534"
    environment:
      MP_DISABLE_VERSION_CHECK: "true"
    ports: ["127.0.0.1:8025:8025"]
    healthcheck:
      <<: *health
      test: [CMD, /mailpit, readyz]

volumes:
  data:
  postgres:
  sluice-password:
  temporal-password:
