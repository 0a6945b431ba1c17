{{/* What each component reaches. Its secrets, certificates and network policy follow from this. */}}
{{- define "toolbus.needs" -}}
gateway: { nats: true }
registry: { nats: true, database: true, outbound: true }
orchestrator: { nats: true, database: true, outbound: true }
executor: { nats: true, database: true, outbound: true }
synthesizer: { nats: true }
billing: { nats: true, database: true, outbound: true }
migrate: { database: true }
stop-old: {}
{{- end -}}

{{/* A component's values over the defaults, with its `name` and `needs`. */}}
{{- define "toolbus.component" -}}
{{- $own := get .root.Values.services .name | default dict -}}
{{- $component := mergeOverwrite (deepCopy .root.Values.defaults) (deepCopy $own) -}}
{{- $needs := get (include "toolbus.needs" . | fromYaml) .name -}}
{{- mergeOverwrite $component (dict "name" .name "needs" $needs) | toYaml -}}
{{- end -}}

{{- define "toolbus.services" -}}
{{- $services := list -}}
{{- range list "gateway" "registry" "orchestrator" "executor" "synthesizer" "billing" -}}
{{- $services = append $services (include "toolbus.component" (dict "root" $ "name" .) | fromYaml) -}}
{{- end -}}
{{- toYaml $services -}}
{{- end -}}
