{{/* The chart's own settings for a component. Empty ones are left out. */}}
{{- define "toolbus.settings" -}}
{{- $values := .root.Values -}}
TOOLBUS_LOG_LEVEL: {{ $values.logLevel }}
{{- if ne .name "migrate" }}
TOOLBUS_METRICS_PORT: 9464
TOOLBUS_DRAIN_MS: {{ mul .drainSeconds 1000 }}
TOOLBUS_NATS_REPLICAS: {{ $values.nats.streamReplicas }}
TOOLBUS_PUBLIC_URL: {{ include "toolbus.publicUrl" .root | quote }}
TOOLBUS_RETENTION_DAYS: {{ $values.retentionDays }}
{{- if .needs.database }}
TOOLBUS_DATABASE_POOL: {{ $values.database.pool }}
{{- end }}
{{- if eq .name "gateway" }}
TOOLBUS_TRACE_URL: {{ $values.tracing.traceUrl | quote }}
{{- end }}
{{- if and (eq .name "registry") $values.plans }}
TOOLBUS_PLANS: {{ toJson $values.plans | quote }}
{{- end }}
{{- /* With --reuse-values from a chart that had no files, they are absent. */}}
{{- if and (eq .name "orchestrator") $values.files }}
TOOLBUS_STORAGE_BYTES: {{ mul $values.files.storageGiB 1073741824 | quote }}
{{- if $values.files.s3.bucket }}
{{- range $setting := list "bucket" "endpoint" "region" "prefix" }}
TOOLBUS_S3_{{ upper $setting }}: {{ get $values.files.s3 $setting | quote }}
{{- end }}
{{- else if $values.files.s3.endpoint }}
{{- fail "files.s3.bucket must be set with files.s3.endpoint" }}
{{- end }}
{{- end }}
{{- if eq .name "billing" }}
{{- $meters := list }}
{{- range $field, $eventName := $values.stripe.meters }}
{{- $meters = append $meters (printf "%s=%s" $field $eventName) }}
{{- end }}
TOOLBUS_STRIPE_METERS: {{ join "," $meters | quote }}
{{- end }}
{{- if .needs.outbound }}
TOOLBUS_EGRESS_ALLOW: {{ join "," $values.egressAllow | quote }}
{{- end }}
{{- if $values.tracing.endpoint }}
OTEL_EXPORTER_OTLP_ENDPOINT: {{ $values.tracing.endpoint | quote }}
OTEL_EXPORTER_OTLP_PROTOCOL: {{ $values.tracing.protocol }}
{{- end }}
{{- end }}
{{- range $server := list "nats" "database" }}
{{- if get $.needs $server }}
{{- $tls := (get $values $server).tls }}
{{- if $tls.caSecret }}
TOOLBUS_{{ upper $server }}_CA_FILE: /etc/toolbus/{{ $server }}-ca/ca.crt
{{- end }}
{{- if $tls.clientSecret }}
TOOLBUS_{{ upper $server }}_CERT_FILE: /etc/toolbus/{{ $server }}-client/tls.crt
TOOLBUS_{{ upper $server }}_KEY_FILE: /etc/toolbus/{{ $server }}-client/tls.key
{{- end }}
{{- end }}
{{- end }}
{{- end -}}

{{/* A component gets only the secrets that it uses. */}}
{{- define "toolbus.secretSettings" -}}
{{- $secrets := .root.Values.secrets -}}
{{- if .needs.nats }}
NATS_URL: {{ toJson $secrets.natsUrl }}
{{- end }}
{{- if .needs.database }}
DATABASE_URL: {{ toJson $secrets.databaseUrl }}
{{- end }}
{{- if eq .name "gateway" }}
TOOLBUS_ADMIN_KEY: {{ toJson $secrets.adminKey }}
{{- end }}
{{- if and (eq .name "billing") .root.Values.stripe.meters }}
TOOLBUS_STRIPE_KEY: {{ toJson $secrets.stripeKey }}
{{- end }}
{{- if and (eq .name "orchestrator") ((.root.Values.files).s3).bucket .root.Values.files.s3.useAccessKey }}
TOOLBUS_S3_ACCESS_KEY_ID: {{ toJson $secrets.s3AccessKeyId }}
TOOLBUS_S3_SECRET_ACCESS_KEY: {{ toJson $secrets.s3SecretAccessKey }}
{{- end }}
{{- if eq .name "registry" }}
TOOLBUS_SECRET_KEY: {{ toJson $secrets.secretKey }}
TOOLBUS_PREVIOUS_SECRET_KEYS: {{ toJson $secrets.previousSecretKeys }}
{{- end }}
{{- end -}}

{{/* A container's `env`, with each name once. */}}
{{- define "toolbus.env" -}}
{{- $values := dict -}}
{{- range $name, $value := include "toolbus.settings" . | fromYaml -}}
{{- if $value }}{{ $_ := set $values $name $value }}{{ end -}}
{{- end -}}
{{- $secrets := include "toolbus.secretSettings" . | fromYaml -}}
{{- range $name, $value := .env -}}
{{- $_ := set $values $name $value -}}
{{- $_ := unset $secrets $name -}}
{{- $_ := unset $secrets (trimSuffix "_FILE" $name) -}}
{{- end -}}
{{- range $name, $reference := .secretEnv -}}
{{- $_ := set $secrets $name $reference -}}
{{- $_ := unset $values $name -}}
{{- end -}}
{{- range $name, $value := $values }}
- name: {{ $name }}
  {{- /* Kubernetes would expand $(NAME), and toString would write a million as 1e+06. */}}
  value: {{ if kindIs "string" $value }}{{ replace "$" "$$" $value | quote }}{{ else }}{{ toJson $value | quote }}{{ end }}
{{- end }}
{{- range $name, $reference := $secrets }}
- name: {{ $name }}
  valueFrom:
    secretKeyRef: {{ merge (deepCopy $reference) (dict "name" $.root.Values.existingSecret) | toJson }}
{{- end }}
{{- end -}}
