# A trial of the cluster form on one machine: see docs/kubernetes.md. Its passwords are public: keep it on loopback.
# To try encryption, first run: (umask 077; echo "TRIAL_MASTER_KEY=$(openssl rand -base64 32)" > .env)
# From then on, the documents open only while that file is there.
name: awbflow

x-settings: &settings
  AWBFLOW_DATABASE_URL: postgresql://awbflow:trial-only@postgres/awbflow
  AWBFLOW_KAFKA_BOOTSTRAP: kafka:9092
  AWBFLOW_KAFKA_PARTITIONS: "4"
  AWBFLOW_S3_ENDPOINT: http://s3:9000
  AWBFLOW_S3_ACCESS_KEY: awbflow
  AWBFLOW_S3_SECRET_KEY: trial-only
  AWBFLOW_BATCH_WAIT_SECONDS: "10"  # not half an hour

x-confined: &confined
  environment:
    <<: *settings
    AWBFLOW_MASTER_KEY: ${TRIAL_MASTER_KEY:+env:TRIAL_MASTER_KEY}
    TRIAL_MASTER_KEY: ${TRIAL_MASTER_KEY:-}
  read_only: true
  tmpfs: ["/tmp:size=3g,mode=1777"]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-service: &service
  <<: *confined
  restart: unless-stopped
  stop_grace_period: 1m
  depends_on:
    setup: {condition: service_completed_successfully}
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8080/readyz')"]
    interval: 10s
    start_period: 2m

services:
  setup:
    <<: *confined
    build: &action-outbox {context: ., args: {SERVICE: action-outbox}}
    entrypoint: [sh, -ec]
    command:
      - |
        awbflow setup
        awbflow sites show default 2> /dev/null ||
          awbflow sites create default --inbox /shares/default/inbox --folder /shares/default/folder
    volumes: [shares:/shares]
    depends_on:
      kafka: {condition: service_healthy}
      postgres: {condition: service_healthy}
      s3: {condition: service_started}

  ingress:
    <<: *service
    build: {context: ., args: {SERVICE: ingress}}
    command: [service, ingress]
    ports: ["127.0.0.1:8081:8080"]
    volumes: [shares:/shares]
  render:
    <<: *service
    build: &render {context: ., args: {SERVICE: render}}
    command: [service, render]
  ocr:
    <<: *service
    build: &ocr {context: ., args: {SERVICE: ocr}}
    command: [service, ocr, --stage, ocr]
  ocr-deep:
    <<: *service
    build: *ocr
    command: [service, ocr, --stage, ocr-deep]
  match:
    <<: *service
    build: &match {context: ., args: {SERVICE: match}}
    command: [service, match]
  dedup:
    <<: *service
    build: {context: ., args: {SERVICE: dedup}}
    command: [service, dedup]
  batch:
    <<: *service
    build: {context: ., args: {SERVICE: batch}}
    command: [service, batch]
  action-outbox:
    <<: *service
    build: *action-outbox
    command: [service, action-outbox]
    volumes: [shares:/shares]
  console:
    <<: *service
    build: {context: ., args: {SERVICE: console}}
    command: [service, console]
    ports: ["127.0.0.1:8080:8080"]
  monitor:
    <<: *service
    build: {context: ., args: {SERVICE: monitor}}
    command: [service, monitor]
    environment: *settings  # it reads no document
  transcribe:  # these two idle until a site asks for them
    <<: *service
    build: *ocr
    command: [service, ocr, --stage, transcribe]
  tagging:
    <<: *service
    build: {context: ., args: {SERVICE: tagging}}
    command: [service, tagging]
  replay-render:
    <<: *service
    build: *render
    command: [service, render, --lane, replay]
    cpu_shares: 64
  replay-ocr:
    <<: *service
    build: *ocr
    command: [service, ocr, --lane, replay]
    cpu_shares: 64
  replay-match:
    <<: *service
    build: *match
    command: [service, match, --lane, replay]
    cpu_shares: 64

  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
    volumes: [kafka:/var/lib/kafka/data]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:9092", --list]
      interval: 30s
      start_period: 2m
  postgres:
    image: postgres:18
    restart: unless-stopped
    environment: {POSTGRES_USER: awbflow, POSTGRES_PASSWORD: trial-only}
    volumes: [postgres:/var/lib/postgresql]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, awbflow]  # by TCP, which is shut while it initialises
      interval: 5s
      start_period: 1m
  s3:
    image: cgr.dev/chainguard/minio:latest  # MinIO's own images have been withdrawn
    restart: unless-stopped
    command: [server, /data]
    environment:
      MINIO_ROOT_USER: awbflow
      MINIO_ROOT_PASSWORD: trial-only
      MINIO_BROWSER: "off"
      MINIO_CALLHOME_ENABLE: "off"
      MINIO_UPDATE: "off"
    volumes: [s3:/data]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./ops/trial/prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ./helm/awbflow/files/rules.yaml:/etc/prometheus/rules.yaml:ro
      - prometheus:/prometheus
  grafana:
    image: grafana/grafana:12.2.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/slos.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
    volumes:
      - ./ops/trial/datasource.yaml:/etc/grafana/provisioning/datasources/awbflow.yaml:ro
      - ./ops/trial/dashboards.yaml:/etc/grafana/provisioning/dashboards/awbflow.yaml:ro
      - ./helm/awbflow/files/dashboards:/etc/grafana/dashboards:ro

volumes:
  kafka:
  postgres:
  prometheus:
  s3:
  shares:
