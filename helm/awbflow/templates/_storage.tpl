{{/* Takes (list $ POOL), and gives its volumes and mounts as JSON. */}}
{{- define "awbflow.storage" -}}
{{- $values := (first .).Values }}{{ $pool := last . }}
{{- $scratch := dict "sizeLimit" $pool.scratch.size }}
{{- if eq $pool.scratch.medium "Memory" }}{{ $_ := set $scratch "medium" "Memory" }}{{ end }}
{{- $volumes := list (dict "name" "scratch" "emptyDir" $scratch) }}
{{- $mounts := list (dict "name" "scratch" "mountPath" "/tmp") }}

{{- $kafka := $values.kafka.tls }}
{{- $sources := list }}
{{- range $file, $from := dict
  "kafka-ca.crt" (list $kafka.caSecret $kafka.caKey)
  "kafka.crt" (list $kafka.clientSecret "tls.crt")
  "kafka.key" (list $kafka.clientSecret "tls.key")
  "database-ca.crt" (list $values.database.tls.caSecret $values.database.tls.caKey)
  "s3-ca.crt" (list $values.s3.tls.caSecret $values.s3.tls.caKey) }}
  {{- if first $from }}
    {{- $sources = append $sources (dict "secret" (dict "name" (first $from) "items" (list (dict "key" (last $from) "path" $file)))) }}
  {{- end }}
{{- end }}
{{- with $sources }}
  {{- $volumes = append $volumes (dict "name" "tls" "projected" (dict "sources" .)) }}
  {{- $mounts = append $mounts (dict "name" "tls" "mountPath" "/tls" "readOnly" true) }}
{{- end }}

{{- $keys := list }}
{{- range include "awbflow.keys" . | fromJson }}{{ with .secret }}{{ $keys = append $keys (dict "secret" .) }}{{ end }}{{ end }}
{{- with $keys }}
  {{- $volumes = append $volumes (dict "name" "keys" "projected" (dict "sources" .)) }}
  {{- $mounts = append $mounts (dict "name" "keys" "mountPath" "/keys" "readOnly" true) }}
{{- end }}

{{- range $pool.secrets }}
  {{- $name := printf "secret-%s" (sha256sum . | trunc 8) }}
  {{- $volumes = append $volumes (dict "name" $name "secret" (dict "secretName" .)) }}
  {{- $mounts = append $mounts (dict "name" $name "mountPath" (printf "/secrets/%s" .) "readOnly" true) }}
{{- end }}

{{- /* One volume for each claim: a pod that names a claim twice may never start. */}}
{{- range $site, $shares := $values.shares }}
  {{- range $kind, $share := $shares }}
    {{- if has $kind ($pool.shares | default list) }}
      {{- $name := printf "share-%s" (sha256sum $share.claimName | trunc 8) }}
      {{- $volumes = append $volumes (dict "name" $name "persistentVolumeClaim" (dict "claimName" $share.claimName)) | uniq }}
      {{- $mount := dict "name" $name "mountPath" (printf "/shares/%s/%s" $site $kind) "readOnly" (eq $kind "list") }}
      {{- $mounts = append $mounts (merge $mount (pick $share "subPath")) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- toJson (dict "volumes" (concat $volumes $pool.extraVolumes) "mounts" (concat $mounts $pool.extraVolumeMounts)) }}
{{- end }}
