{{/* Takes (list $ TRIGGER), with the trigger's name, group, topic, target and whether it counts partitions with no offset. */}}
{{- define "awbflow.kafkaTrigger" -}}
{{- $root := first . }}{{ $trigger := last . }}{{ $kafka := $root.Values.kafka -}}
- type: kafka
  name: {{ $trigger.name }}
  metadata:
    bootstrapServers: {{ quote $kafka.bootstrap }}
    consumerGroup: "{{ $kafka.prefix }}.{{ $trigger.group }}"
    topic: "{{ $kafka.prefix }}.{{ $trigger.topic }}"
    lagThreshold: {{ quote $trigger.target }}
    offsetResetPolicy: earliest
    scaleToZeroOnInvalidOffset: {{ not $trigger.wakes | quote }}
    {{- if $kafka.tls.enabled }}
    tls: enable
    {{- end }}
    {{- if $kafka.sasl.existingSecret }}
    sasl: {{ get (dict "PLAIN" "plaintext" "SCRAM-SHA-256" "scram_sha256" "SCRAM-SHA-512" "scram_sha512") $kafka.sasl.mechanism }}
    {{- end }}
  {{- if or $kafka.tls.caSecret $kafka.tls.clientSecret $kafka.sasl.existingSecret }}
  authenticationRef: {name: {{ include "awbflow.name" $root }}-kafka}
  {{- end }}
{{- end }}

{{- if eq .Values.autoscaling.mode "keda" }}
{{- $scaling := .Values.autoscaling }}
{{- $kafka := .Values.kafka }}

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
{{- /* A pool that feeds itself keeps only so many jobs on Kafka, and those must ask for every replica. */}}
{{- with $pool.mostQueued }}{{ $target = min $target (div . $pool.maxReplicas) | max 1 }}{{ end }}

{{- /* KEDA takes the largest of its triggers, so a formula adds them up. Where a group has no offset, KEDA would count
all that the partition ever had. That may only wake one replica, which commits an offset as it joins. */}}
{{- $triggers := list }}{{ $lags := list }}{{ $wakers := list }}
{{- range $stage, $topics := $pool.stages }}
  {{- range $topics }}
    {{- $trigger := dict "name" (regexReplaceAll "[.-]" . "_") "group" (print "live." $stage) "topic" . "target" $target }}
    {{- if $pool.replay }}{{ $trigger = merge (dict "group" (print "replay." $stage) "topic" (print "replay." .)) $trigger }}{{ end }}
    {{- $triggers = append $triggers $trigger }}{{ $lags = append $lags $trigger.name }}
    {{- if not $pool.minReplicas }}
      {{- $waker := merge (dict "name" (print $trigger.name "_ever") "wakes" true) $trigger }}
      {{- $triggers = append $triggers $waker }}{{ $wakers = append $wakers $waker.name }}
    {{- end }}
  {{- end }}
{{- end }}
{{- $asksPrometheus := and $pool.feeds (not $pool.minReplicas) }}
{{- if $asksPrometheus }}{{ $wakers = append $wakers "replays" }}{{ end }}
{{- $formula := join " + " $lags }}
{{- with $wakers }}{{ $formula = printf "max(%s, min(%s, 1.0))" $formula (join " + " .) }}{{ end }}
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
    scalingModifiers: {formula: {{ quote $formula }}, target: {{ quote $target }}, metricType: AverageValue}
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown: {stabilizationWindowSeconds: {{ int $scaling.scaleDownSeconds }}}
  triggers:
    {{- range $triggers }}
    {{- include "awbflow.kafkaTrigger" (list $ .) | nindent 4 }}
    {{- end }}
    {{- if $asksPrometheus }}
    - type: prometheus
      name: replays
      metadata:
        serverAddress: {{ quote $scaling.prometheus.url }}
        query: {{ printf "max(awbflow_replays_running{job=\"awbflow\",namespace=%q})" $.Release.Namespace | quote }}
        threshold: "1"
        {{- with $scaling.prometheus.authModes }}
        authModes: {{ quote . }}
        {{- end }}
      {{- with $scaling.prometheus.authenticationRef }}
      authenticationRef: {name: {{ quote . }}}
      {{- end }}
    {{- end }}
{{- end }}
{{- end }}
{{- end }}
