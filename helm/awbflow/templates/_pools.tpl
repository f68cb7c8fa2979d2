{{/* The enabled pools as JSON: each one's values over the defaults, its facts, and what follows from the two. */}}
{{- define "awbflow.pools" -}}
{{- $facts := .Files.Get "pools.yaml" | fromYaml }}
{{- $settings := mergeOverwrite $facts.settings .Values.settings }}
{{- $scaling := .Values.autoscaling }}
{{- $pools := dict }}
{{- range $name, $fact := $facts.pools }}
  {{- $own := get $.Values.pools $name | default dict | deepCopy }}
  {{- $forKms := include "awbflow.kmsDefaults" (list $ $fact) | fromJson }}
  {{- $pool := mergeOverwrite (deepCopy $.Values.poolDefaults) $forKms $own $fact }}
  {{- $workers := int ($pool.workers | default 1) }}
  {{- $least := int $pool.minReplicas }}
  {{- $most := int $pool.maxReplicas }}

  {{- /* Only KEDA wakes a pool. Nothing on Kafka wakes the one that feeds a replay. */}}
  {{- $wakes := and $pool.replay (eq $scaling.mode "keda") (or (not $pool.feeds) $scaling.prometheus.url) }}
  {{- if not $wakes }}{{ $least = max $least 1 }}{{ end }}
  {{- if $pool.alone }}{{ $least = 1 }}{{ end }}
  {{- if or $pool.alone (eq $scaling.mode "none") }}{{ $most = $least }}{{ end }}
  {{- if and $pool.enabled (gt $least $most) }}
    {{- fail (printf "pools.%s: minReplicas is %d, which is above maxReplicas, %d." $name $least $most) }}
  {{- end }}

  {{- /* A worker with no partition would stand idle. */}}
  {{- $partitions := 0 }}
  {{- range $topics := $pool.stages }}
    {{- range $topics }}
      {{- $topic := printf "%s%s" (empty $pool.replay | ternary "" "replay.") . }}
      {{- $partitions = max $partitions (include "awbflow.topic" (list $ $topic) | fromJson).partitions }}
    {{- end }}
  {{- end }}
  {{- $useful := div (add $partitions $workers -1) $workers }}
  {{- if and $partitions (gt $most (max $useful $least)) }}
    {{- $most = max $useful $least }}
    {{- $_ := set $pool "boundedBy" $partitions }}
  {{- end }}

  {{- $longest := 0.0 }}
  {{- range $setting, $weight := $pool.longest }}{{ $longest = addf $longest (mulf $weight (get $settings $setting)) }}{{ end }}
  {{- $grace := $pool.terminationGracePeriodSeconds | default (add (ceil $longest) 30) }}

  {{- $connections := max $pool.databaseConnections (mul 2 $workers) }}
  {{- $derived := dict "name" $name "minReplicas" $least "maxReplicas" $most "scales" (gt $most $least) "workerCount" $workers }}
  {{- $derived = merge $derived (dict "terminationGracePeriodSeconds" $grace "databaseConnections" $connections) }}
  {{- if and $pool.replay $.Values.replayPriority.create (not $own.priorityClassName) }}
    {{- $_ := set $derived "priorityClassName" (include "awbflow.replayPriority" $) }}
  {{- end }}
  {{- if $pool.enabled }}{{ $_ := set $pools $name (mergeOverwrite $pool $derived) }}{{ end }}
{{- end }}
{{- toJson $pools }}
{{- end }}

{{/* Takes (list $ TOPIC), and gives its values as JSON. An urgent or bulk topic has its normal one's, under its own. */}}
{{- define "awbflow.topic" -}}
{{- $kafka := (first .).Values.kafka }}{{ $topic := dict }}
{{- range list (last .) (last . | trimSuffix ".urgent" | trimSuffix ".bulk") }}{{ $topic = merge $topic (get $kafka.topics . | default dict) }}{{ end }}
{{- merge $topic $kafka.topicDefaults | toJson }}
{{- end }}

{{/* With every pool at its largest and a quarter more for a rollout, the set-up job, and one command in a console pod. */}}
{{- define "awbflow.connections" -}}
{{- $total := int .Values.poolDefaults.databaseConnections }}
{{- range include "awbflow.pools" . | fromJson }}
  {{- $pods := add .maxReplicas (div (add .maxReplicas 3) 4) (eq .name "console" | ternary 1 0) }}
  {{- if not .needsNoDatabase }}{{ $total = add $total (mul $pods .databaseConnections) }}{{ end }}
{{- end }}
{{- $total }}
{{- end }}
