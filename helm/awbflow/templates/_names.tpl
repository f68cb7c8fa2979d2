{{/* Short enough for the longest pool's name, and for KEDA's prefix on its autoscaler. */}}
{{- define "awbflow.name" -}}
{{- $name := contains "awbflow" .Release.Name | ternary .Release.Name (printf "%s-awbflow" .Release.Name) -}}
{{- gt (len $name) 40 | ternary (printf "%s-%s" (trunc 33 $name) (sha256sum $name | trunc 6)) $name -}}
{{- end }}

{{/* These three take (list $ COMPONENT). */}}
{{- define "awbflow.selector" -}}
app.kubernetes.io/name: awbflow
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
{{- with last . }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- end }}

{{- define "awbflow.labels" -}}
{{- $root := first . -}}
{{ include "awbflow.selector" . }}
app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ $root.Release.Service }}
{{- end }}

{{/* It ends within the labels, so that more can follow. */}}
{{- define "awbflow.metadata" -}}
name: {{ include "awbflow.name" (first .) }}{{ with last . }}-{{ . }}{{ end }}
namespace: {{ (first .).Release.Namespace | quote }}
labels: {{- include "awbflow.labels" . | nindent 2 }}
{{- end }}

{{/* A PriorityClass belongs to no namespace, so its name says whose it is. */}}
{{- define "awbflow.replayPriority" -}}
{{ .Release.Namespace }}-{{ include "awbflow.name" . }}-replay
{{- end }}
