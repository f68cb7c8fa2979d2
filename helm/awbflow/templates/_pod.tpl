{{/* Takes (list $ POOL IMAGE ARGS). It ends within the container, so that more can follow. */}}
{{- define "awbflow.pod" -}}
{{- $root := index . 0 }}{{ $pool := index . 1 }}{{ $service := index . 2 }}{{ $image := $root.Values.image }}
{{- $storage := include "awbflow.storage" (list $root $pool) | fromJson -}}
metadata:
  labels: {{- merge (include "awbflow.labels" (list $root $pool.name) | fromYaml) $pool.podLabels | toYaml | nindent 4 }}
  {{- with $pool.podAnnotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  serviceAccountName: {{ include "awbflow.name" $root }}-{{ $pool.name }}
  automountServiceAccountToken: false
  enableServiceLinks: false  # they would set AWBFLOW_ variables
  securityContext:
    runAsNonRoot: true
    seccompProfile: {type: RuntimeDefault}
    {{- /* No fsGroup, which would change the owner of every file on a site's share. */}}
    {{- range $key, $value := pick $pool "runAsUser" "runAsGroup" "supplementalGroups" }}
    {{- if $value }}
    {{ $key }}: {{ toJson $value }}
    {{- end }}
    {{- end }}
  {{- range $key, $value := pick $pool "restartPolicy" "terminationGracePeriodSeconds" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
  {{- if $value }}
  {{ $key }}: {{ toJson $value }}
  {{- end }}
  {{- end }}
  {{- with $pool.spreadOver }}
  topologySpreadConstraints:
    {{- range . }}
    - topologyKey: {{ quote . }}
      maxSkew: 1
      whenUnsatisfiable: ScheduleAnyway
      matchLabelKeys: [pod-template-hash]
      labelSelector:
        matchLabels: {{- include "awbflow.selector" (list $root $pool.name) | nindent 10 }}
    {{- end }}
  {{- end }}
  {{- with $image.pullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  volumes: {{- toYaml $storage.volumes | nindent 4 }}
  containers:
    - name: awbflow
      image: "{{ $image.repository }}/{{ $service }}:{{ $image.tag | default $root.Chart.AppVersion }}{{ with get $image.digests $service }}@{{ . }}{{ end }}"
      imagePullPolicy: {{ $image.pullPolicy }}
      args: {{ index . 3 | toJson }}
      env: {{- include "awbflow.env" (list $root $pool) | trim | nindent 8 }}
      resources: {{ toJson $pool.resources }}
      volumeMounts: {{- toYaml $storage.mounts | nindent 8 }}
      terminationMessagePolicy: FallbackToLogsOnError
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
{{- end }}
