{{/* Takes a URL. */}}
{{- define "toolbus.portOf" -}}
{{- $url := urlParse . -}}
{{ regexFind ":[0-9]+$" $url.host | trimPrefix ":" | default (ternary 443 80 (eq $url.scheme "https")) }}
{{- end -}}

{{/* Takes a component, with `root` added. Whatever it does not list is refused. */}}
{{- define "toolbus.networkPolicy" -}}
{{- $values := .root.Values -}}
{{- $policy := $values.networkPolicy -}}
podSelector:
  matchLabels:
    {{- include "toolbus.selector" . | nindent 4 }}
policyTypes: [Ingress, Egress]
{{- if ne .name "migrate" }}
ingress:
  - from: {{ toJson $policy.metrics.from }}
    ports: [{ port: 9464 }]
  {{- if eq .name "gateway" }}
  - from: {{ toJson $policy.gateway.from }}
    ports: [{ port: 8080 }, { port: 8081 }]
  {{- end }}
{{- end }}
egress:
  - to: {{ toJson $policy.dns.to }}
    ports:
      {{- range $policy.dns.ports }}
      - { port: {{ . }}, protocol: UDP }
      - { port: {{ . }}, protocol: TCP }
      {{- end }}
  {{- range $server := list "nats" "database" }}
  {{- if get $.needs $server }}
  - to: {{ toJson (get $policy $server).to }}
    ports:
      {{- range (get $policy $server).ports }}
      - port: {{ . }}
      {{- end }}
  {{- end }}
  {{- end }}
  {{- if and $values.tracing.endpoint (ne .name "migrate") }}
  - to: {{ toJson $policy.tracing.to }}
    ports:
      - port: {{ include "toolbus.portOf" $values.tracing.endpoint }}
  {{- end }}
  {{- if and (($values.files).s3).bucket (eq .name "orchestrator") }}
  - to: {{ toJson $policy.s3.to }}
    ports:
      - port: {{ if $values.files.s3.endpoint }}{{ include "toolbus.portOf" $values.files.s3.endpoint }}{{ else }}443{{ end }}
  {{- end }}
  {{- if .needs.outbound }}
  {{- if $policy.outbound.internet }}
  - to:
      - ipBlock:
          cidr: 0.0.0.0/0
          except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
      - ipBlock: { cidr: '2000::/3' }
  {{- end }}
  {{- range $values.egressAllow }}
  {{- if regexMatch "^[0-9./]+$|:" . }}
  {{- $address := trimAll "[]" . }}
  - to:
      - ipBlock:
          cidr: "{{ $address }}{{ if not (contains "/" $address) }}/{{ ternary 128 32 (contains ":" $address) }}{{ end }}"
  {{- end }}
  {{- end }}
  {{- range $policy.outbound.rules }}
  - {{ toJson . }}
  {{- end }}
  {{- end }}
{{- end -}}
