{{- /* Refuses what the schema cannot. It makes no object. */}}
{{- $_ := required "image.repository is required: where the images from `make images` were pushed." .Values.image.repository }}
{{- $_ = required "kafka.bootstrap is required." .Values.kafka.bootstrap }}
{{- $_ = required "database.existingSecret is required: a Secret that holds the postgresql:// URL." .Values.database.existingSecret }}

{{- $needed := include "awbflow.connections" . | int }}
{{- $budget := int .Values.database.connectionBudget }}
{{- if and (gt $needed $budget) (or $budget (not .Values.database.pooler)) }}
  {{- $advice := "Raise it if the server allows, lower the pools' replicas or databaseConnections, or use PgBouncer and set database.pooler in its place." }}
  {{- fail (printf "These values can open %d database connections, and database.connectionBudget is %d. %s" $needed $budget $advice) }}
{{- end }}

{{- with .Values.kafka }}
  {{- if and (not .tls.enabled) (or .tls.caSecret .tls.clientSecret) }}
    {{- fail "kafka.tls names a Secret, but kafka.tls.enabled is false." }}
  {{- end }}
  {{- range $name, $own := merge (dict "topicDefaults" dict) .topics }}
    {{- $topic := merge (deepCopy $own) $.Values.kafka.topicDefaults }}
    {{- if and $topic.replication (gt (int $topic.minIsr) (int $topic.replication)) }}
      {{- fail (printf "kafka: minIsr is above replication in %s, so nothing could be written." $name) }}
    {{- end }}
  {{- end }}
{{- end }}

{{- if and .Values.database.tls.caSecret (not (hasPrefix "verify-" .Values.database.tls.mode)) }}
  {{- fail "database.tls.caSecret needs database.tls.mode to be verify-ca or verify-full." }}
{{- end }}
{{- if and (eq .Values.database.tls.mode "verify-ca") (not .Values.database.tls.caSecret) }}
  {{- fail "database.tls.mode verify-ca needs database.tls.caSecret. For a public CA, use verify-full." }}
{{- end }}

{{- with .Values.networkPolicy }}
  {{- if and .enabled .clients (not .scrapers) $.Values.monitoring.serviceMonitor.enabled }}
    {{- fail "networkPolicy.clients would shut Prometheus out of the API and the console: name it in networkPolicy.scrapers." }}
  {{- end }}
{{- end }}
