{{- range $name, $pool := include "awbflow.pools" . | fromJson }}
{{- $it := list $ $name }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "awbflow.metadata" $it | nindent 2 }}
spec:
  {{- if not $pool.scales }}
  replicas: {{ $pool.minReplicas }}
  {{- end }}
  revisionHistoryLimit: 3
  {{- if $pool.alone }}
  strategy: {type: Recreate}
  {{- else }}
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}}
  {{- end }}
  selector:
    matchLabels: {{- include "awbflow.selector" $it | nindent 6 }}
  template: {{- include "awbflow.pod" (list $ $pool (first $pool.args) (prepend $pool.args "service")) | nindent 4 }}
          ports: [{name: http, containerPort: 8080}]
          startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 90}
          livenessProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 15, timeoutSeconds: 10, failureThreshold: 4}
          readinessProbe: {httpGet: {path: /readyz, port: http}, periodSeconds: 10, timeoutSeconds: 8}
          {{- if $pool.web }}
          lifecycle: {preStop: {sleep: {seconds: 5}}}  # requests still arrive until every proxy has heard
          {{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "awbflow.metadata" $it | nindent 2 }}
  {{- with $pool.serviceAccountAnnotations }}
  annotations: {{ toJson . }}
  {{- end }}
automountServiceAccountToken: false
{{- if $.Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "awbflow.metadata" $it | nindent 2 }}
spec: {{- include "awbflow.network" (list $ $pool) | nindent 2 }}
{{- end }}
{{- if not (or $pool.replay $pool.alone) }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "awbflow.metadata" $it | nindent 2 }}
spec:
  maxUnavailable: {{ $pool.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow  # an outage makes every pod unready, and must not block a drain
  selector:
    matchLabels: {{- include "awbflow.selector" $it | nindent 6 }}
{{- end }}
{{- end }}
{{- if .Values.replayPriority.create }}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: {{ include "awbflow.replayPriority" . | quote }}
  labels: {{- include "awbflow.labels" (list . "") | nindent 4 }}
value: {{ int .Values.replayPriority.value }}
preemptionPolicy: Never
description: Replays give way to live work.
{{- end }}
