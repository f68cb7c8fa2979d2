{{- define "awbflow.prometheusTrigger" -}}
{{- $prometheus := (index . 0).Values.autoscaling.prometheus -}}
- type: prometheus
  metadata:
    serverAddress: {{ quote $prometheus.url }}
    query: {{ index . 1 | quote }}
    threshold: {{ index . 2 | quote }}
    {{- with $prometheus.authModes }}
    authModes: {{ quote . }}
    {{- end }}
  {{- with $prometheus.authenticationRef }}
  authenticationRef: {name: {{ quote . }}}
  {{- end }}
{{- end }}

{{- if eq .Values.autoscaling.mode "keda" }}
{{- $scaling := .Values.autoscaling }}
{{- $kafka := .Values.kafka }}
{{- $depth := include "awbflow.queueDepth" . }}
{{- $ours := printf "job=\"awbflow\",namespace=%q" .Release.Namespace }}

{{- $secrets := list }}
{{- range $parameter, $from := dict
  "ca" (list $kafka.tls.caSecret $kafka.tls.caKey)
  "cert" (list $kafka.tls.clientSecret "tls.crt")
  "key" (list $kafka.tls.clientSecret "tls.key")
  "username" (list $kafka.sasl.existingSecret $kafka.sasl.usernameKey)
  "password" (list $kafka.sasl.existingSecret $kafka.sasl.passwordKey) }}
{{- if first $from }}{{ $secrets = append $secrets (dict "parameter" $parameter "name" (first $from) "key" (last $from)) }}{{ end }}
{{- end }}
{{- with $secrets }}
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata: {{- include "awbflow.metadata" (list $ "kafka") | nindent 2 }}
spec:
  secretTargetRef: {{- toYaml . | nindent 4 }}
{{- end }}

{{- range $name, $pool := include "awbflow.pools" . | fromJson }}
{{- if and $pool.scales $pool.stages }}
{{- $target := mul $pool.backlogPerWorker $pool.workerCount }}
{{- $lag := $target }}
{{- /* Kafka shows no more of a held backlog than the queue's depth. If it is all we have, a full queue asks for every replica. */}}
{{- if and $pool.held (not $scaling.prometheus.url) }}{{ $lag = min $target (div $depth $pool.maxReplicas) | max 1 }}{{ end }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{- include "awbflow.metadata" (list $ $name) | nindent 2 }}
spec:
  scaleTargetRef: {name: {{ include "awbflow.name" $ }}-{{ $name }}}
  minReplicaCount: {{ $pool.minReplicas }}
  maxReplicaCount: {{ $pool.maxReplicas }}
  {{- if not $pool.minReplicas }}
  pollingInterval: 15
  cooldownPeriod: {{ int $scaling.scaleDownSeconds }}
  {{- end }}
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown: {stabilizationWindowSeconds: {{ int $scaling.scaleDownSeconds }}}
  triggers:
    {{- range $stage, $topics := $pool.stages }}
    {{- range $topics }}
    - type: kafka
      metadata:
        bootstrapServers: {{ quote $kafka.bootstrap }}
        consumerGroup: "{{ $kafka.prefix }}.{{ if $pool.replay }}replay{{ else }}live{{ end }}.{{ $stage }}"
        topic: "{{ $kafka.prefix }}.{{ if $pool.replay }}replay.{{ end }}{{ . }}"
        lagThreshold: {{ quote $lag }}
        offsetResetPolicy: earliest
        excludePersistentLag: "true"  # a paused stage, or one long job, is not helped by more workers
        {{- if $kafka.tls.enabled }}
        tls: enable
        {{- end }}
        {{- if $kafka.sasl.existingSecret }}
        sasl: {{ get (dict "PLAIN" "plaintext" "SCRAM-SHA-256" "scram_sha256" "SCRAM-SHA-512" "scram_sha512") $kafka.sasl.mechanism }}
        {{- end }}
      {{- if $secrets }}
      authenticationRef: {name: {{ include "awbflow.name" $ }}-kafka}
      {{- end }}
    {{- end }}
    {{- end }}
    {{- if and $scaling.prometheus.url $pool.feeds }}
    {{- include "awbflow.prometheusTrigger" (list $ (printf "max(awbflow_replays_running{%s}) > bool 0" $ours) 1) | nindent 4 }}
    {{- else if and $scaling.prometheus.url (not $pool.replay) }}
    {{- /* Every action-outbox replica reports the same figures. */}}
    {{- $waiting := printf "max by (stage) (awbflow_backlog_events{%s,stage=~%q})" $ours (keys $pool.stages | sortAlpha | join "|") }}
    {{- $query := printf "sum(%s unless on (stage) awbflow_stage_paused_by_hand{%s} == 1) or vector(0)" $waiting $ours }}
    {{- include "awbflow.prometheusTrigger" (list $ $query $target) | nindent 4 }}
    {{- end }}
{{- end }}
{{- end }}
{{- end }}
