# Several stations, scaled by KEDA, with TLS throughout, single sign-on, named network peers, paperless-ngx and tagging.
image:
  repository: registry.example.org/awbflow
  pullSecrets: [registry]
database:
  existingSecret: awbflow-database
  connectionBudget: 700
  tls: {mode: verify-full, caSecret: postgres-ca}
kafka:
  bootstrap: kafka-0.data.svc:9093,kafka-1.data.svc:9093
  topicDefaults: {partitions: 12, replication: 3, minIsr: 2, retentionHours: 168}
  topics:
    rendered: {partitions: 48}
    ocr-deep: {partitions: 24}
  tls: {enabled: true, caSecret: kafka-ca}
  sasl: {existingSecret: awbflow-kafka}
s3:
  endpoint: https://s3.data.svc
  existingSecret: awbflow-s3
  tls: {caSecret: s3-ca}
encryption:
  key: {existingSecret: awbflow-master-key-1}
attestationKey: {existingSecret: awbflow-attestation-key}

oidc: {existingSecret: awbflow-oidc}
settings:
  OIDC_ISSUER: https://login.example.org
  OIDC_CLIENT_ID: awbflow
  LOCAL_ACCOUNTS: false

shares:
  yyz:
    inbox: {claimName: yyz, subPath: scans}
    list: {claimName: yyz, subPath: lists}
    folder: {claimName: yyz, subPath: print}
  lej:
    inbox: {claimName: lej-scans}
    folder: {claimName: lej-print}
  bog:
    folder: {claimName: bog-print}

autoscaling:
  mode: keda

poolDefaults:
  supplementalGroups: [3000]
pools:
  ingress:
    secrets: [mailboxes, paperless]
    extraEgress: [{ports: [{port: 993}]}]
  render: {minReplicas: 2, maxReplicas: 8}
  ocr: {minReplicas: 4, maxReplicas: 32}
  ocr-deep: {maxReplicas: 16}
  match: {minReplicas: 2, secrets: [archives], extraEgress: &https [{ports: [{port: 443}]}]}
  dedup: {minReplicas: 2, maxReplicas: 8, secrets: [archives], extraEgress: *https}
  batch: {minReplicas: 2, maxReplicas: 8}
  action-outbox: {secrets: [webhooks, paperless], extraEgress: *https}
  console: {extraEgress: [{ports: [{port: 443}, {port: 587}]}]}
  transcribe: {enabled: true}
  tagging: {enabled: true, maxReplicas: 2, secrets: [paperless]}

ingress:
  className: traefik
  trustedProxies: [10.42.0.0/16]
  api: {host: api.awbflow.example.org, tlsSecret: awbflow-tls}
  console: {host: awbflow.example.org, tlsSecret: awbflow-tls}

networkPolicy:
  clients: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: traefik}}}]
  scrapers: &monitoring [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]
  dns: {to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}}]}
  database: &data {to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: data}}}]}
  kafka: *data
  s3: *data
  traces: {to: *monitoring}
  paperless: {to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: paperless}}}], ports: [8000]}
  model: {to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ollama}}}], ports: [11434]}

monitoring:
  serviceMonitor: {enabled: true, labels: {release: prometheus}}
  rules: {enabled: true, labels: {release: prometheus}}
  dashboards: {enabled: true}
  traces: {endpoint: "http://collector.monitoring.svc:4318"}
