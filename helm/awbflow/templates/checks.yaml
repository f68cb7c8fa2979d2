{{- /* Refuses what the schema cannot. It makes no object. */}}
{{- $_ := required "image.repository is required: where the images from `make images` were pushed." .Values.image.repository }}
{{- $_ = required "kafka.bootstrap is required." .Values.kafka.bootstrap }}
{{- $_ = required "database.existingSecret is required: a Secret that holds the postgresql:// URL." .Values.database.existingSecret }}

{{- with .Values.encryption }}
  {{- range $name, $key := pick . "key" "previousKey" }}
    {{- if and $key.existingSecret $key.kmsArn }}
      {{- fail (printf "encryption.%s has both existingSecret and kmsArn. Give one." $name) }}
    {{- end }}
    {{- if and (or $key.existingSecret $key.kmsArn) (not $.Values.encryption.enabled) }}
      {{- fail (printf "encryption.%s is given, but encryption.enabled is false." $name) }}
    {{- end }}
  {{- end }}
  {{- if and .enabled (not (or .key.existingSecret .key.kmsArn)) }}
    {{- $how := "Make one with `openssl rand -base64 32 > key`, keep a copy outside the cluster, and run `kubectl create secret generic NAME --from-file=key`." }}
    {{- fail (printf "encryption.key needs existingSecret or kmsArn: the master key. %s To store documents in the clear, set encryption.enabled to false." $how) }}
  {{- end }}
  {{- if and .enabled (deepEqual .key .previousKey) }}
    {{- fail "encryption.previousKey is the same as encryption.key. A new key needs a Secret or an ARN of its own." }}
  {{- end }}
{{- end }}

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
  {{- range $name := keys .topics | sortAlpha | concat (list "topicDefaults") }}
    {{- $topic := include "awbflow.topic" (list $ $name) | fromJson }}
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

{{- $pools := include "awbflow.pools" . | fromJson }}
{{- if and $pools.tagging (not $pools.transcribe) }}
  {{- fail "pools.tagging needs pools.transcribe, which makes the text that the model reads. Enable both." }}
{{- end }}

{{- with .Values.networkPolicy }}
  {{- range $name, $rule := pick . "paperless" "model" }}
    {{- if and $rule.to (not $rule.ports) }}
      {{- fail (printf "networkPolicy.%s names peers but no ports, so it would open nothing." $name) }}
    {{- end }}
  {{- end }}
  {{- if and .enabled .clients (not .scrapers) $.Values.monitoring.serviceMonitor.enabled }}
    {{- fail "networkPolicy.clients would shut Prometheus out of the API and the console: name it in networkPolicy.scrapers." }}
  {{- end }}
{{- end }}
