{{- $scaling := .Values.autoscaling }}
{{- range $name, $pool := include "awbflow.pools" . | fromJson }}
{{- if and $pool.scales (or (eq $scaling.mode "hpa") $pool.web) }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "awbflow.metadata" (list $ $name) | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "awbflow.name" $ }}-{{ $name }}}
  minReplicas: {{ $pool.minReplicas }}
  maxReplicas: {{ $pool.maxReplicas }}
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: {{ $pool.cpuPercent }}}}}
  behavior:
    scaleDown: {stabilizationWindowSeconds: {{ int $scaling.scaleDownSeconds }}}
{{- end }}
{{- end }}
