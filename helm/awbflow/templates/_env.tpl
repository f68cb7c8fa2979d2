{{/* Takes (list $ POOL). Settings are in the pod itself, so that a change rolls it and a hook needs no ConfigMap. */}}
{{- define "awbflow.env" -}}
{{- $root := first . }}{{ $pool := last . }}{{ $values := $root.Values }}
{{- $plain := dict "AWBFLOW_HOST" "0.0.0.0" }}
{{- $secret := dict }}

{{- with $values.kafka }}
  {{- $protocol := .tls.enabled | ternary "SSL" "PLAINTEXT" }}
  {{- $_ := set $plain "AWBFLOW_KAFKA_BOOTSTRAP" .bootstrap }}
  {{- $_ = set $plain "AWBFLOW_KAFKA_PREFIX" .prefix }}
  {{- range $key, $value := .topicDefaults }}
    {{- $_ = set $plain (printf "AWBFLOW_KAFKA_%s" (snakecase $key | upper)) $value }}
  {{- end }}
  {{- $topics := dict }}
  {{- range $name, $topic := .topics }}
    {{- $_ = set $topics $name dict }}
    {{- range $key, $value := $topic }}{{ $_ = set (get $topics $name) (snakecase $key) $value }}{{ end }}
  {{- end }}
  {{- with $topics }}{{ $_ = set $plain "AWBFLOW_KAFKA_TOPICS" . }}{{ end }}
  {{- if .tls.caSecret }}{{ $_ = set $plain "AWBFLOW_KAFKA_CA_FILE" "/tls/kafka-ca.crt" }}{{ end }}
  {{- if .tls.clientSecret }}
    {{- $_ = set $plain "AWBFLOW_KAFKA_CERT_FILE" "/tls/kafka.crt" }}
    {{- $_ = set $plain "AWBFLOW_KAFKA_KEY_FILE" "/tls/kafka.key" }}
  {{- end }}
  {{- if .sasl.existingSecret }}
    {{- $protocol = printf "SASL_%s" $protocol }}
    {{- $_ = set $plain "AWBFLOW_KAFKA_SASL_MECHANISM" .sasl.mechanism }}
    {{- $_ = set $secret "AWBFLOW_KAFKA_SASL_USERNAME" (list .sasl.existingSecret .sasl.usernameKey) }}
    {{- $_ = set $secret "AWBFLOW_KAFKA_SASL_PASSWORD" (list .sasl.existingSecret .sasl.passwordKey) }}
  {{- end }}
  {{- $_ = set $plain "AWBFLOW_KAFKA_SECURITY_PROTOCOL" $protocol }}
{{- end }}

{{- with $values.s3 }}
  {{- $_ := set $plain "AWBFLOW_S3_BUCKET" .bucket }}
  {{- $_ = set $plain "AWBFLOW_S3_REGION" .region }}
  {{- with .endpoint }}{{ $_ = set $plain "AWBFLOW_S3_ENDPOINT" . }}{{ end }}
  {{- if .tls.caSecret }}{{ $_ = set $plain "AWS_CA_BUNDLE" "/tls/s3-ca.crt" }}{{ end }}
  {{- if .existingSecret }}
    {{- $_ = set $secret "AWBFLOW_S3_ACCESS_KEY" (list .existingSecret .accessKeyKey) }}
    {{- $_ = set $secret "AWBFLOW_S3_SECRET_KEY" (list .existingSecret .secretKeyKey) }}
  {{- end }}
{{- end }}

{{- range $setting, $key := include "awbflow.keys" . | fromJson }}
  {{- $_ := set $plain (printf "AWBFLOW_%s" $setting) $key.reference }}
{{- end }}
{{- with and (include "awbflow.callsKms" .) $values.encryption.kms }}
  {{- with .endpoint }}{{ $_ := set $plain "AWS_ENDPOINT_URL_KMS" . }}{{ end }}
  {{- if .existingSecret }}
    {{- $_ := set $secret "AWS_ACCESS_KEY_ID" (list .existingSecret .accessKeyKey) }}
    {{- $_ = set $secret "AWS_SECRET_ACCESS_KEY" (list .existingSecret .secretKeyKey) }}
  {{- end }}
{{- end }}

{{- with $values.database }}
  {{- $_ := set $secret "AWBFLOW_DATABASE_URL" (list ($pool.databaseSecret | default .existingSecret) .urlKey) }}
  {{- $_ = set $plain "AWBFLOW_DATABASE_CONNECTIONS" $pool.databaseConnections }}
  {{- $_ = set $plain "PGAPPNAME" (printf "awbflow %s" $pool.name) }}
  {{- with .tls.mode }}{{ $_ = set $plain "PGSSLMODE" . }}{{ end }}
  {{- if .tls.caSecret }}
    {{- $_ = set $plain "PGSSLROOTCERT" "/tls/database-ca.crt" }}
  {{- else if eq .tls.mode "verify-full" }}
    {{- $_ = set $plain "PGSSLROOTCERT" "/etc/ssl/certs/ca-certificates.crt" }}
  {{- end }}
{{- end }}

{{- with $pool.workers }}{{ $_ := set $plain "AWBFLOW_WORKERS" . }}{{ end }}
{{- with $values.monitoring.traces.endpoint }}{{ $_ := set $plain "OTEL_EXPORTER_OTLP_ENDPOINT" . }}{{ end }}
{{- if and $pool.web $values.ingress.trustedProxies }}
  {{- $_ := set $plain "FORWARDED_ALLOW_IPS" (join "," $values.ingress.trustedProxies) }}
{{- end }}
{{- with $values.ingress.console.host }}{{ $_ := set $plain "AWBFLOW_CONSOLE_URL" (printf "https://%s" .) }}{{ end }}
{{- if and (eq $pool.name "console") $values.oidc.existingSecret }}
  {{- $_ := set $secret "AWBFLOW_OIDC_CLIENT_SECRET" (list $values.oidc.existingSecret $values.oidc.clientSecretKey) }}
{{- end }}
{{- range $name, $value := $values.settings }}{{ $_ := set $plain (printf "AWBFLOW_%s" $name) $value }}{{ end }}

{{- if $pool.needsNoDatabase }}{{ $_ := unset $secret "AWBFLOW_DATABASE_URL" }}{{ end }}
{{- range $pool.extraEnv }}{{ $_ := unset $plain .name }}{{ $_ = unset $secret .name }}{{ end }}

{{- range $name, $value := $plain }}
- {name: {{ $name }}, value: {{ kindIs "string" $value | ternary $value (toJson $value) | toJson }}}
{{- end }}
{{- range $name, $from := $secret }}
- {name: {{ $name }}, valueFrom: {secretKeyRef: {name: {{ first $from | quote }}, key: {{ last $from | quote }}}}}
{{- end }}
{{- range $pool.extraEnv }}
- {{ toJson . }}
{{- end }}
{{- end }}
