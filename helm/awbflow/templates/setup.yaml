{{- /* A hook runs before the release's own objects exist, so all that the job needs is a hook too, and comes first. */}}
{{- define "awbflow.beforeSetup" -}}
helm.sh/hook: pre-install,pre-upgrade
helm.sh/hook-weight: "-1"
helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}

{{- if .Values.setup.enabled }}
{{- $it := list . "setup" }}
{{- $own := dict "name" "setup" "restartPolicy" "Never" "spreadOver" list "secrets" list "databaseSecret" .Values.setup.existingDatabaseSecret }}
{{- $pool := mergeOverwrite (deepCopy .Values.poolDefaults) (include "awbflow.kmsDefaults" (list . $own) | fromJson) $own }}
apiVersion: batch/v1
kind: Job
metadata: {{- include "awbflow.metadata" $it | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  backoffLimit: 3
  activeDeadlineSeconds: {{ int .Values.setup.deadlineSeconds }}
  ttlSecondsAfterFinished: 86400
  template: {{- include "awbflow.pod" (list . $pool "action-outbox" (list "setup")) | nindent 4 }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "awbflow.metadata" $it | nindent 2 }}
  annotations: {{- merge (include "awbflow.beforeSetup" . | fromYaml) $pool.serviceAccountAnnotations | toYaml | nindent 4 }}
automountServiceAccountToken: false
{{- if .Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "awbflow.metadata" $it | nindent 2 }}
  annotations: {{- include "awbflow.beforeSetup" . | nindent 4 }}
spec: {{- include "awbflow.network" (list . $pool) | nindent 2 }}
{{- end }}
{{- end }}
