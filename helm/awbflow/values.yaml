# docs/kubernetes.md explains these, and ci/ has whole examples. Secrets are named here and never given.

image:
  repository: ""  # Required. A service's image is REPOSITORY/SERVICE:TAG.
  tag: ""  # The chart's appVersion.
  digests: {}  # By service, such as {ocr: "sha256:..."}.
  pullPolicy: IfNotPresent
  pullSecrets: []
  # To run only images whose manifest you have signed, put your public key in settings.RELEASE_KEY.

database:
  existingSecret: ""  # Required. It holds the postgresql:// URL.
  urlKey: url
  connectionBudget: 0  # The most connections that all pods together may open. Required unless there is a pooler.
  pooler: false  # Whether the URL is that of PgBouncer or the like.
  tls:
    mode: ""  # libpq's sslmode, such as verify-full.
    caSecret: ""
    caKey: ca.crt

kafka:
  bootstrap: ""  # Required: HOST:PORT, separated by commas.
  prefix: awbflow
  topicDefaults:  # Also replication, minIsr and retentionHours, which are otherwise the broker's.
    partitions: 12
  topics: {}  # The same by topic, such as {ocr-deep: {partitions: 24}, replay.rendered: {partitions: 48}}.
  # A topic's values hold for TOPIC.urgent and TOPIC.bulk too, unless those are named.
  tls:
    enabled: false
    caSecret: ""
    caKey: ca.crt
    clientSecret: ""  # With tls.crt and tls.key.
  sasl:
    existingSecret: ""
    usernameKey: username
    passwordKey: password
    mechanism: SCRAM-SHA-512

s3:
  bucket: awbflow
  endpoint: ""  # AWS.
  region: us-east-1
  existingSecret: ""  # Without one, boto3 looks in its usual places, such as the service account's role.
  accessKeyKey: access-key
  secretKeyKey: secret-key
  tls:
    caSecret: ""
    caKey: ca.crt

# Give each key a Secret or an ARN. The chart never makes a key: without your copy of it, no document opens.
encryption:
  enabled: true  # false stores documents in the clear. A store that has been encrypted cannot go back.
  key:  # Required: the master key.
    existingSecret: ""  # It holds 32 random bytes in base64.
    secretKey: key
    kmsArn: ""  # Of a symmetric key or an alias in AWS KMS.
  previousKey: {existingSecret: "", secretKey: key, kmsArn: ""}  # During a rotation.
  kms:  # None of this reaches the monitor.
    endpoint: ""  # AWS's, in the key's region.
    serviceAccountAnnotations: {}  # Over those of poolDefaults, and under a pool's own.
    existingSecret: ""  # Without one, boto3 looks in its usual places. Those in s3 are never used.
    accessKeyKey: access-key
    secretKeyKey: secret-key

attestationKey:  # Signs erasures' attestations. Without one, the deployment makes its own and keeps it in the store.
  existingSecret: ""  # It holds 32 random bytes in base64.
  secretKey: key

oidc:  # The rest of single sign-on is in settings.
  existingSecret: ""
  clientSecretKey: client-secret

settings: {}  # From docs/settings.md, without the prefix, such as {MAX_PAGES: 500}.

# By site. Each is a PersistentVolumeClaim, mounted at /shares/SITE/KIND in the one pool that uses it.
shares: {}
#  yyz:
#    inbox: {claimName: yyz, subPath: scans}
#    list: {claimName: yyz, subPath: lists}
#    folder: {claimName: yyz, subPath: print}

autoscaling:
  mode: none  # none keeps minReplicas, hpa follows CPU, and keda follows Kafka's consumer lag.
  scaleDownSeconds: 300
  prometheus:  # Optional. It only lets keda scale replay-match to zero.
    url: ""
    authModes: ""  # These two are KEDA's. The second names a TriggerAuthentication of yours.
    authenticationRef: ""

# Each of these can be set for one pool too. Maps are merged, and lists are replaced.
poolDefaults:
  enabled: true
  minReplicas: 1
  maxReplicas: 4
  backlogPerWorker: 4  # The events waiting for each worker at which keda adds no more.
  cpuPercent: 75  # Of the request. For hpa, and under keda for ingress and console.
  databaseConnections: 4  # Of each pod. At least twice its workers are given.
  terminationGracePeriodSeconds: 0  # 0 fits it to the pool's longest job.
  maxUnavailable: 25%  # For the disruption budget.
  resources:  # A memory limit must hold the process, a sandbox child and the scratch space.
    requests: {cpu: 250m, memory: 512Mi}
    limits: {memory: 4Gi}
  scratch:
    size: 1Gi
    medium: Memory  # Or Disk, on which the kubelet does not count nameless files, and so keeps no bound.
  secrets: []  # Existing Secrets, each mounted at /secrets/NAME, for sites' file: references.
  extraEgress: []  # NetworkPolicy rules, for mail servers, archives, webhooks and single sign-on.
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []
  podAnnotations: {}
  podLabels: {}
  serviceAccountAnnotations: {}
  runAsUser: 10001
  runAsGroup: 10001
  supplementalGroups: []  # Those that may write to the shares.
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
  spreadOver: [topology.kubernetes.io/zone, kubernetes.io/hostname]

pools:
  ingress:
    minReplicas: 2
    databaseConnections: 8
    resources: {limits: {memory: 5Gi}}
    scratch: {size: 2Gi}
  render: &render
    workers: 1
    databaseConnections: 3
    resources: {requests: {cpu: "1", memory: 768Mi}, limits: {memory: 6Gi}}  # LibreOffice stays loaded.
    scratch: {size: 3Gi}
  ocr:
    workers: 1
    maxReplicas: 12
    databaseConnections: 3
    resources: {requests: {cpu: "1", memory: 768Mi}}
  ocr-deep:
    workers: 1
    backlogPerWorker: 2
    databaseConnections: 3
    resources: {requests: {cpu: "1", memory: 1Gi}}
  match:
    backlogPerWorker: 50
    resources: {requests: {memory: 256Mi}, limits: {memory: 2Gi}}
  dedup:
    workers: 1
    backlogPerWorker: 20
    resources: {requests: {cpu: 500m, memory: 768Mi}}
  batch:
    backlogPerWorker: 10
    resources: {requests: {cpu: "1"}, limits: {memory: 6Gi}}
  action-outbox:
    minReplicas: 2
    maxReplicas: 2
    backlogPerWorker: 50
    databaseConnections: 8
    resources: {requests: {memory: 256Mi}, limits: {memory: 2Gi}}
  console:
    minReplicas: 2
    maxReplicas: 2
    databaseConnections: 8
  monitor:
    resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 2Gi}}
  transcribe:  # For sites that tag, or that send their text to paperless.
    enabled: false
    databaseConnections: 3
    resources: {requests: {cpu: "1", memory: 1Gi}}
  tagging:  # Each replica asks one question at a time, so have no more than the model answers at once.
    enabled: false
    maxReplicas: 1
    databaseConnections: 3
    resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 2Gi}}
  replay-render:
    <<: *render
    minReplicas: 0
  replay-ocr:
    workers: 1
    minReplicas: 0
    resources: {requests: {cpu: "1", memory: 1536Mi}, limits: {memory: 5Gi}}
  replay-match:
    minReplicas: 0
    maxReplicas: 2
    backlogPerWorker: 50
    resources: {requests: {memory: 256Mi}, limits: {memory: 2Gi}}

replayPriority:  # The class of replay pools that name none of their own.
  create: true
  value: -5  # Below live pods, and above -10, under which the cluster autoscaler adds no node.

setup:  # Runs `awbflow setup` before each install and upgrade. Its pod is placed as poolDefaults says.
  enabled: true
  deadlineSeconds: 900
  existingDatabaseSecret: ""  # Another URL, for an owner of the tables or a way round the pooler.

ingress:  # The Ingress objects. Each is made if it has a host, and the two may share one.
  className: ""
  trustedProxies: []  # The controller's addresses or ranges, whose X-Forwarded-For is believed.
  api: {host: "", tlsSecret: "", annotations: {}}
  console: {host: "", tlsSecret: "", annotations: {}}

networkPolicy:  # Lists of NetworkPolicy peers. An empty one allows any peer, on the ports in question only.
  enabled: true
  clients: []  # Who may reach the API and the console.
  scrapers: []  # Who may reach /metrics.
  dns: {to: [], ports: [53]}
  database: {to: [], ports: [5432, 6432]}
  kafka: {to: [], ports: []}  # With no ports, these four take them from their addresses.
  s3: {to: [], ports: []}
  kms: {to: [], ports: []}  # Only with a key in KMS.
  traces: {to: [], ports: []}
  # Sites give these addresses, so the chart cannot know their ports. With none, the way is shut.
  paperless: {to: [], ports: []}  # For ingress, action-outbox and tagging.
  model: {to: [], ports: [443, 11434]}  # For tagging.

monitoring:
  serviceMonitor: {enabled: false, interval: 15s, labels: {}}
  rules: {enabled: false, labels: {}}
  dashboards: {enabled: false, labels: {grafana_dashboard: "1"}, annotations: {}}
  traces: {endpoint: ""}  # OTLP over HTTP, such as http://collector.tracing:4318.
