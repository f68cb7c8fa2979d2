# One station, at a fixed size. It needs no operator in the cluster.
image:
  repository: registry.example.org/awbflow
database:
  existingSecret: awbflow-database
  connectionBudget: 150
kafka:
  bootstrap: kafka.data.svc:9092
  topicDefaults: {partitions: 4}
s3:
  endpoint: http://s3.data.svc:9000
  existingSecret: awbflow-s3
encryption:
  key: {existingSecret: awbflow-master-key-1}

shares:
  yyz:
    inbox: {claimName: yyz, subPath: scans}
    list: {claimName: yyz, subPath: lists}
    folder: {claimName: yyz, subPath: print}

pools:
  ocr: {minReplicas: 2}
  ingress: {databaseConnections: 4}
  console: {minReplicas: 1, databaseConnections: 4}

ingress:
  api: {host: awbflow.example.org, tlsSecret: awbflow-tls}
  console: {host: awbflow.example.org, tlsSecret: awbflow-tls}
