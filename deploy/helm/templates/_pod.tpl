{{/* These take a component, with `root` added. */}}
{{- define "toolbus.certificates" -}}
{{- range $server := list "nats" "database" }}
{{- if get $.needs $server }}
{{- $tls := (get $.root.Values $server).tls }}
{{- with $tls.caSecret }}
{{ $server }}-ca:
  secretName: {{ quote . }}
  items: [{ key: {{ quote $tls.caKey }}, path: ca.crt }]
{{- end }}
{{- with $tls.clientSecret }}
{{ $server }}-client:
  secretName: {{ quote . }}
  items: [{ key: tls.crt, path: tls.crt }, { key: tls.key, path: tls.key }]
{{- end }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "toolbus.podMetadata" -}}
labels:
  {{- merge (include "toolbus.labels" . | fromYaml) .podLabels | toYaml | nindent 2 }}
{{- with .podAnnotations }}
annotations: {{ toJson . }}
{{- end }}
{{- end -}}

{{- define "toolbus.pod" -}}
automountServiceAccountToken: {{ .usesKubernetesApi | default false }}
{{- /* A Service called toolbus would set TOOLBUS_PORT to its own address. */}}
enableServiceLinks: false
{{- /* As process 1, Node would ignore a SIGTERM that came while it was loading. */}}
shareProcessNamespace: true
securityContext:
  runAsNonRoot: true
  seccompProfile: { type: RuntimeDefault }
  {{- with .root.Values.podSecurityContext }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- with .root.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- range $field := list "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{- with get $ $field }}
{{ $field }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- $volumes := .volumes }}
{{- range $name, $secret := include "toolbus.certificates" . | fromYaml }}
{{- $volumes = append $volumes (dict "name" $name "secret" (set $secret "defaultMode" 0440)) }}
{{- end }}
{{- with $volumes }}
volumes:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end -}}

{{/* Without settings, secrets or mounts. */}}
{{- define "toolbus.bareContainer" -}}
{{- $image := .root.Values.image -}}
name: {{ .name }}
image: "{{ $image.repository }}{{ if $image.digest }}@{{ $image.digest }}{{ else }}:{{ $image.tag | default .root.Chart.AppVersion }}{{ end }}"
imagePullPolicy: {{ $image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
resources: {{ toJson .resources }}
{{- end -}}

{{- define "toolbus.container" -}}
{{ include "toolbus.bareContainer" . }}
env:
  {{- include "toolbus.env" . | trim | nindent 2 }}
{{- $mounts := .volumeMounts }}
{{- range $name, $_ := include "toolbus.certificates" . | fromYaml }}
{{- $mounts = append $mounts (dict "name" $name "mountPath" (printf "/etc/toolbus/%s" $name) "readOnly" true) }}
{{- end }}
{{- with $mounts }}
volumeMounts:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end -}}
