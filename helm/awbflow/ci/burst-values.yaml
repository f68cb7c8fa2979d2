# Room for 300 OCR workers and a large replay, through PgBouncer, on AWS's S3 and KMS by roles.
image:
  repository: registry.example.org/awbflow
database:
  existingSecret: awbflow-pgbouncer
  pooler: true
  tls: {mode: require}
setup:
  existingDatabaseSecret: awbflow-database
kafka:
  bootstrap: kafka.data.svc:9093
  topicDefaults: {partitions: 48, replication: 3, minIsr: 2, retentionHours: 72}
  topics:
    submitted: {partitions: 96}
    rendered: {partitions: 300}
    ocr-deep: {partitions: 120}
    matched: {partitions: 96}
    batch-closed: {partitions: 96}
    replay.rendered: {partitions: 96}
  tls: {enabled: true, caSecret: kafka-ca, clientSecret: awbflow-kafka}
s3:
  bucket: example-awbflow
  region: eu-central-1
encryption:
  key: {kmsArn: "arn:aws:kms:eu-central-1:111122223333:alias/awbflow"}
  kms:  # This role may use the key and the bucket. The one in poolDefaults is left to the monitor.
    serviceAccountAnnotations: {eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/awbflow"}

settings:
  REQUESTS_PER_MINUTE: 60000

autoscaling:
  mode: keda
  scaleDownSeconds: 600
  prometheus: {url: "http://prometheus-operated.monitoring.svc:9090"}

poolDefaults:
  serviceAccountAnnotations: {eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/awbflow-monitor"}
pools:
  ingress: {minReplicas: 3, maxReplicas: 12}
  render: {minReplicas: 4, maxReplicas: 96}
  ocr:
    workers: 4
    minReplicas: 4
    maxReplicas: 75
    resources: {requests: {cpu: "4", memory: 2560Mi}, limits: {memory: 12Gi}}
    scratch: {size: 3Gi}
    tolerations: &spot [{key: spot, operator: Exists, effect: NoSchedule}]
  ocr-deep: {minReplicas: 2, maxReplicas: 120, tolerations: *spot}
  match: {minReplicas: 2, maxReplicas: 24}
  dedup: {minReplicas: 2, maxReplicas: 96}
  batch: {minReplicas: 2, maxReplicas: 96}
  action-outbox: {minReplicas: 3, maxReplicas: 24, resources: {requests: {cpu: "1"}}}
  console: {maxReplicas: 4}
  replay-render: {maxReplicas: 24, tolerations: *spot}
  replay-ocr: {maxReplicas: 96, tolerations: *spot}
  replay-match: {maxReplicas: 12}

monitoring:
  serviceMonitor: {enabled: true}
  rules: {enabled: true}
  dashboards: {enabled: true}
