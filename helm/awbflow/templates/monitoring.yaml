{{- $monitoring := .Values.monitoring }}
{{- if $monitoring.serviceMonitor.enabled }}
apiVersion: v1
kind: Service
metadata: {{- include "awbflow.metadata" (list . "metrics") | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true  # a pod in trouble is the one to watch
  selector: {{- include "awbflow.selector" (list . "") | nindent 4 }}
  ports: [{name: http, port: 8080, targetPort: http}]
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "awbflow.metadata" (list . "") | nindent 2 }}
    {{- with $monitoring.serviceMonitor.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels: {{- include "awbflow.selector" (list . "metrics") | nindent 6 }}
  endpoints:
    - port: http
      interval: {{ $monitoring.serviceMonitor.interval }}
      relabelings:  # to the labels that the rules and dashboards expect
        - {action: replace, targetLabel: job, replacement: awbflow}
        - {action: replace, targetLabel: component, sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]}
        - {action: drop, sourceLabels: [component], regex: setup}
        - {action: labeldrop, regex: service|container|endpoint}
{{- end }}
{{- if $monitoring.rules.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "awbflow.metadata" (list . "") | nindent 2 }}
    {{- with $monitoring.rules.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec: {{- .Files.Get "files/rules.yaml" | nindent 2 }}
{{- end }}
{{- if $monitoring.dashboards.enabled }}
{{- range $path, $_ := .Files.Glob "files/dashboards/*.json" }}
{{- $name := base $path | trimSuffix ".json" }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "awbflow.metadata" (list $ (printf "dashboard-%s" $name)) | nindent 2 }}
    {{- with $monitoring.dashboards.labels }}{{ toYaml . | nindent 4 }}{{ end }}
  {{- with $monitoring.dashboards.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
data:
  awbflow-{{ $name }}.json: {{ $.Files.Get $path | toJson }}
{{- end }}
{{- end }}
