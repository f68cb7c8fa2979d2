{{/* Takes (list $ POOL), and gives as JSON the keys that it may have, by setting. One from a Secret has a file in /keys. */}}
{{- define "awbflow.keys" -}}
{{- $values := (first .).Values }}{{ $pool := last . }}
{{- $wanted := dict }}
{{- if not $pool.readsNoDocuments }}
  {{- $wanted = dict "MASTER_KEY" $values.encryption.key "PREVIOUS_MASTER_KEY" $values.encryption.previousKey }}
{{- end }}
{{- if $pool.attests }}{{ $_ := set $wanted "ATTESTATION_KEY" $values.attestationKey }}{{ end }}
{{- $keys := dict }}
{{- range $setting, $key := $wanted }}
  {{- if $key.kmsArn }}
    {{- $_ := set $keys $setting (dict "reference" (printf "aws-kms:%s" $key.kmsArn)) }}
  {{- else if $key.existingSecret }}
    {{- $file := lower $setting | replace "_" "-" }}
    {{- $source := dict "name" $key.existingSecret "items" (list (dict "key" $key.secretKey "path" $file)) }}
    {{- $_ := set $keys $setting (dict "reference" (printf "file:/keys/%s" $file) "secret" $source) }}
  {{- end }}
{{- end }}
{{- toJson $keys }}
{{- end }}

{{/* Takes (list $ POOL), and gives nothing unless the pool calls KMS. */}}
{{- define "awbflow.callsKms" -}}
{{- with (first .).Values.encryption }}
  {{- if and (or .key.kmsArn .previousKey.kmsArn) (not (last $).readsNoDocuments) }}true{{ end }}
{{- end }}
{{- end }}

{{/* Takes (list $ POOL), and gives as JSON the values that lie between poolDefaults and the pool's own. */}}
{{- define "awbflow.kmsDefaults" -}}
{{- $own := pick (first .).Values.encryption.kms "serviceAccountAnnotations" }}
{{- empty (include "awbflow.callsKms" .) | ternary dict $own | toJson }}
{{- end }}
