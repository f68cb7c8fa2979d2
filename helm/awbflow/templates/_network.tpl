{{/* The ports of some addresses, as a JSON list. */}}
{{- define "awbflow.infra.ports" -}}
{{- $ports := list }}
{{- range splitList "," . }}
  {{- $usual := hasPrefix "https://" . | ternary ":443" (hasPrefix "http://" . | ternary ":80" ":9092") }}
  {{- $host := contains "://" . | ternary (regexReplaceAll "^[a-z]+://([^/]*).*" . "${1}") . }}
  {{- $ports = append $ports (regexFind ":[0-9]+$" $host | default $usual | trimPrefix ":" | atoi) }}
{{- end }}
{{- uniq $ports | toJson }}
{{- end }}

{{/* Takes (list $ POOL), and gives a NetworkPolicy's spec. */}}
{{- define "awbflow.network" -}}
{{- $root := first . }}{{ $pool := last . }}{{ $values := $root.Values }}{{ $policy := $values.networkPolicy }}
{{- $addresses := dict "dns" "" "kafka" $values.kafka.bootstrap "s3" ($values.s3.endpoint | default "https://") }}
{{- if not $pool.needsNoDatabase }}{{ $_ := set $addresses "database" "" }}{{ end }}
{{- if include "awbflow.callsKms" . }}{{ $_ := set $addresses "kms" ($values.encryption.kms.endpoint | default "https://") }}{{ end }}
{{- range $pool.calls }}{{ if (get $policy .).ports }}{{ $_ := set $addresses . "" }}{{ end }}{{ end }}
{{- with $values.monitoring.traces.endpoint }}{{ $_ := set $addresses "traces" . }}{{ end -}}
podSelector:
  matchLabels: {{- include "awbflow.selector" (list $root $pool.name) | nindent 4 }}
policyTypes: [Ingress, Egress]
{{- if ne $pool.name "setup" }}
ingress:
  {{- /* The API and the console share a port with /metrics, so scrapers left open must not open those to all. */}}
  {{- $peers := $policy.scrapers }}
  {{- if $pool.web }}{{ $peers = empty $policy.clients | ternary list (concat $policy.clients $policy.scrapers) }}{{ end }}
  - ports: [{port: http, protocol: TCP}]
    {{- with $peers }}
    from: {{ toJson . }}
    {{- end }}
{{- end }}
egress:
  {{- range $name, $address := $addresses }}
  {{- $rule := get $policy $name }}
  - ports:  # {{ $name }}
      {{- range $rule.ports | default (include "awbflow.infra.ports" $address | fromJsonArray) }}
      - {port: {{ int . }}, protocol: TCP}
      {{- if eq $name "dns" }}
      - {port: {{ int . }}, protocol: UDP}
      {{- end }}
      {{- end }}
    {{- with $rule.to }}
    to: {{ toJson . }}
    {{- end }}
  {{- end }}
  {{- range $pool.extraEgress }}
  - {{ toJson . }}
  {{- end }}
{{- end }}
