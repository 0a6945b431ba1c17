# Toolbus on one machine, reachable from that machine only. See docs/compose.md.
name: toolbus

x-container: &container
  restart: unless-stopped
  security_opt: ['no-new-privileges:true']
  logging: { driver: local }

x-probe: &probe { interval: 5s, timeout: 5s, retries: 5, start_period: 60s }

x-settings: &settings
  NATS_URL_FILE: /secrets/nats/url
  TOOLBUS_METRICS_PORT: 9464
  # Above a tool's default timeout_ms, so that stopping leaves no such call `unknown`.
  TOOLBUS_DRAIN_MS: 60000
  TOOLBUS_PUBLIC_URL: ${TOOLBUS_PUBLIC_URL:-}
  TOOLBUS_EGRESS_ALLOW: ${TOOLBUS_EGRESS_ALLOW:-}
  TOOLBUS_RETENTION_DAYS: ${TOOLBUS_RETENTION_DAYS:-}
  TOOLBUS_LOG_LEVEL: ${TOOLBUS_LOG_LEVEL:-}
  OTEL_EXPORTER_OTLP_ENDPOINT: http://otel-collector:4318

x-database-settings: &database-settings
  <<: *settings
  DATABASE_URL_FILE: /secrets/postgres/url

x-service: &service
  <<: *container
  # Built by `secrets`. Its health check is in the Dockerfile.
  image: toolbus:local
  pull_policy: never
  init: true
  read_only: true
  cap_drop: [ALL]
  stop_grace_period: 70s
  environment: *settings
  volumes: ['secret-nats:/secrets/nats:ro']
  depends_on:
    &nats-is-up # A new image recreates `secrets`. Compose then first stops all six services, so no old one meets a new one.
    secrets: { condition: service_completed_successfully, restart: true }
    nats: { condition: service_healthy }

x-service-with-database: &service-with-database
  <<: *service
  environment: *database-settings
  volumes: ['secret-nats:/secrets/nats:ro', 'secret-postgres:/secrets/postgres:ro']
  extra_hosts: ['host.docker.internal:host-gateway']
  depends_on: &servers-are-up
    <<: *nats-is-up
    postgres: { condition: service_healthy }

# Compose stops a service before those it depends on, so these still answer while it drains.
x-worker: &worker
  <<: *service-with-database
  depends_on:
    <<: *servers-are-up
    registry: { condition: service_started }
    billing: { condition: service_started }
    synthesizer: { condition: service_started }

x-after-secrets: &after-secrets
  secrets: { condition: service_completed_successfully }

services:
  gateway:
    <<: *service
    command: [serve, gateway]
    environment:
      <<: *settings
      TOOLBUS_ADMIN_KEY_FILE: /secrets/operator/key
      TOOLBUS_TRACE_URL: http://localhost:16686/trace/{trace_id}
      TOOLBUS_MCP_ORIGINS: ${TOOLBUS_MCP_ORIGINS:-}
    volumes: ['secret-nats:/secrets/nats:ro', 'secret-operator:/secrets/operator:ro']
    ports: ['127.0.0.1:${TOOLBUS_PORT:-8080}:8080', '127.0.0.1:${TOOLBUS_GRPC_PORT:-8081}:8081']
    depends_on:
      <<: *nats-is-up
      orchestrator: { condition: service_healthy }
      executor: { condition: service_healthy }

  registry:
    <<: *service-with-database
    command: [serve, registry]
    environment:
      <<: *database-settings
      TOOLBUS_SECRET_KEY_FILE: /secrets/encryption/key
      TOOLBUS_PREVIOUS_SECRET_KEYS_FILE: /secrets/encryption/previous
      TOOLBUS_PLANS: ${TOOLBUS_PLANS:-}
    volumes:
      - secret-nats:/secrets/nats:ro
      - secret-postgres:/secrets/postgres:ro
      - secret-encryption:/secrets/encryption:ro

  orchestrator:
    <<: *worker
    command: [serve, orchestrator]
    environment:
      <<: *database-settings
      TOOLBUS_STORAGE_BYTES: ${TOOLBUS_STORAGE_BYTES:-}
      TOOLBUS_S3_BUCKET: ${TOOLBUS_S3_BUCKET:-}
      TOOLBUS_S3_ENDPOINT: ${TOOLBUS_S3_ENDPOINT:-}
      TOOLBUS_S3_REGION: ${TOOLBUS_S3_REGION:-}
      TOOLBUS_S3_PREFIX: ${TOOLBUS_S3_PREFIX:-}
      TOOLBUS_S3_ACCESS_KEY_ID: ${TOOLBUS_S3_ACCESS_KEY_ID:-}
      TOOLBUS_S3_SECRET_ACCESS_KEY: ${TOOLBUS_S3_SECRET_ACCESS_KEY:-}

  executor:
    <<: *worker
    command: [serve, executor]

  synthesizer:
    <<: *service
    command: [serve, synthesizer]

  billing:
    <<: *service-with-database
    command: [serve, billing]
    environment:
      <<: *database-settings
      TOOLBUS_STRIPE_KEY: ${TOOLBUS_STRIPE_KEY:-}
      TOOLBUS_STRIPE_METERS: ${TOOLBUS_STRIPE_METERS:-}

  secrets:
    image: toolbus:local
    pull_policy: never
    build: { context: ., dockerfile: deploy/Dockerfile }
    entrypoint: [node, make-secrets.js, /secrets]
    # A new volume belongs to root.
    user: '0:0'
    cap_drop: [ALL]
    read_only: true
    network_mode: none
    healthcheck: { disable: true }
    environment:
      TOOLBUS_ADMIN_KEY: ${TOOLBUS_ADMIN_KEY:-}
      TOOLBUS_SECRET_KEY: ${TOOLBUS_SECRET_KEY:-}
    volumes:
      - secret-operator:/secrets/operator
      - secret-encryption:/secrets/encryption
      - secret-postgres:/secrets/postgres
      - secret-nats:/secrets/nats
      - secret-nats-client:/secrets/nats-client
      - secret-grafana:/secrets/grafana

  nats:
    <<: *container
    image: nats:2.14.5-alpine
    command:
      - sh
      - -ec
      - |
        export TOOLBUS_NATS_PASSWORD="$$(cat /secrets/nats/password)"
        export TOOLBUS_NATS_CLIENT_PASSWORD="$$(cat /secrets/nats-client/password)"
        exec nats-server --config /etc/toolbus/nats.conf --store_dir /data --http_port 8222
    volumes:
      - ./deploy/nats:/etc/toolbus:ro
      - secret-nats:/secrets/nats:ro
      - secret-nats-client:/secrets/nats-client:ro
      - nats:/data
    ports: ['127.0.0.1:${TOOLBUS_NATS_PORT:-4222}:4222']
    healthcheck: { <<: *probe, test: [CMD, wget, -qO/dev/null, 'http://127.0.0.1:8222/healthz'] }
    depends_on: *after-secrets

  postgres:
    <<: *container
    image: postgres:18.6
    environment:
      POSTGRES_USER: toolbus
      POSTGRES_DB: toolbus
      POSTGRES_PASSWORD_FILE: /secrets/postgres/password
    volumes: ['secret-postgres:/secrets/postgres:ro', 'postgres:/var/lib/postgresql']
    shm_size: 256mb
    stop_grace_period: 60s
    # Over TCP, because the server that runs during the first set-up answers on the socket.
    healthcheck: { <<: *probe, test: [CMD, pg_isready, --host=127.0.0.1, --username=toolbus] }
    depends_on: *after-secrets

  otel-collector:
    <<: *container
    # The collector's image holds no program that could ask for its health.
    build:
      context: deploy/observability
      dockerfile_inline: |
        FROM otel/opentelemetry-collector:0.159.0
        COPY --from=busybox:1.37-musl /bin/wget /wget
    volumes: ['./deploy/observability/otel-collector.yaml:/etc/otelcol/config.yaml:ro']
    healthcheck: { <<: *probe, test: [CMD, /wget, -qO/dev/null, 'http://127.0.0.1:13133/'] }
    depends_on:
      jaeger: { condition: service_healthy }

  jaeger:
    <<: *container
    image: jaegertracing/jaeger:2.20.0
    ports: ['127.0.0.1:16686:16686']
    healthcheck: { <<: *probe, test: [CMD, wget, -qO/dev/null, 'http://127.0.0.1:13133/status'] }

  prometheus:
    <<: *container
    image: prom/prometheus:v3.12.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      # The dashboards' links from a duration to a trace.
      - --enable-feature=exemplar-storage
    volumes: ['./deploy/observability/prometheus:/etc/prometheus:ro', 'prometheus:/prometheus']
    ports: ['127.0.0.1:${PROMETHEUS_PORT:-9090}:9090']
    healthcheck: { <<: *probe, test: [CMD, wget, -qO/dev/null, 'http://127.0.0.1:9090/-/ready'] }

  grafana:
    <<: *container
    image: grafana/grafana:12.4.2
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /secrets/grafana/password
      GF_AUTH_ANONYMOUS_ENABLED: 'true'
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_ANALYTICS_REPORTING_ENABLED: 'false'
      GF_ANALYTICS_CHECK_FOR_UPDATES: 'false'
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: 'false'
    volumes:
      - ./deploy/observability/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/observability/grafana/dashboards:/var/lib/grafana/dashboards:ro
      - secret-grafana:/secrets/grafana:ro
      - grafana:/var/lib/grafana
    ports: ['127.0.0.1:${GRAFANA_PORT:-3000}:3000']
    healthcheck: { <<: *probe, test: [CMD, curl, -fsS, 'http://127.0.0.1:3000/api/health'] }
    depends_on: *after-secrets

volumes:
  postgres:
  nats:
  prometheus:
  grafana:
  secret-operator:
  secret-encryption:
  secret-postgres:
  secret-nats:
  secret-nats-client:
  secret-grafana:
