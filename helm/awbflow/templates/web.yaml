{{- /* /metrics and the probes are on the same port, and are left out of the paths. */}}
{{- $doors := dict
  "ingress" (dict "name" "api" "prefixes" (list "/v1" "/docs") "exact" "/openapi.json")
  "console" (dict "name" "console" "prefixes" (list "/console") "exact" "/") }}
{{- range $name, $pool := include "awbflow.pools" . | fromJson }}
{{- if $pool.web }}
{{- $door := get $doors $name }}
{{- $backend := dict "service" (dict "name" (printf "%s-%s" (include "awbflow.name" $) $name) "port" (dict "name" "http")) }}
---
apiVersion: v1
kind: Service
metadata: {{- include "awbflow.metadata" (list $ $name) | nindent 2 }}
spec:
  selector: {{- include "awbflow.selector" (list $ $name) | nindent 4 }}
  ports: [{name: http, port: 80, targetPort: http}]
{{- $entry := get $.Values.ingress $door.name }}
{{- if $entry.host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {{- include "awbflow.metadata" (list $ $name) | nindent 2 }}
  {{- with $entry.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  {{- with $.Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $entry.tlsSecret }}
  tls: [{hosts: [{{ quote $entry.host }}], secretName: {{ quote . }}}]
  {{- end }}
  rules:
    - host: {{ quote $entry.host }}
      http:
        paths:
          {{- range $door.prefixes }}
          - {path: {{ . }}, pathType: Prefix, backend: {{ toJson $backend }}}
          {{- end }}
          {{- /* ingress-nginx refuses a dot in an Exact path. */}}
          - {path: {{ $door.exact }}, pathType: {{ contains "." $door.exact | ternary "ImplementationSpecific" "Exact" }}, backend: {{ toJson $backend }}}
{{- end }}
{{- end }}
{{- end }}
