{{- /* Without a cluster to ask, as under `helm template`, the lookup is empty and the Job decides by itself. */}}
{{- /* With --reuse-values from format 1 the setting is absent, and the Job is needed. */}}
{{- if ne (toString .Values.migration.stopFormat1) "false" }}
{{- $names := list }}
{{- $seconds := int .Values.migration.deadlineSeconds }}
{{- range include "toolbus.services" . | fromYamlArray }}
{{- $names = append $names (printf "%s-%s" (include "toolbus.name" $) .name) }}
{{- $seconds = add $seconds .preStopSeconds .drainSeconds 10 }}
{{- end }}
{{- $existing := lookup "apps/v1" "Deployment" .Release.Namespace "" }}
{{- $isNeeded := empty $existing }}
{{- range $existing.items }}
{{- if and (has .metadata.name $names) (not (dig "labels" "toolbus/format" "" .metadata)) }}
{{- $isNeeded = true }}
{{- end }}
{{- end }}
{{- if $isNeeded }}
{{- $job := include "toolbus.component" (dict "root" $ "name" "stop-old") | fromYaml }}
{{- $_ := set $job "root" $ }}
{{- $name := printf "%s-stop-old" (include "toolbus.name" $) }}
{{- $hook := dict "helm.sh/hook" "pre-upgrade" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
{{- $beforeJob := merge (dict "helm.sh/hook-weight" "-3") $hook | toJson }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "toolbus.metadata" $job | nindent 2 }}
  annotations: {{ $beforeJob }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "toolbus.metadata" $job | nindent 2 }}
  annotations: {{ $beforeJob }}
rules:
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: {{ toJson $names }}
    verbs: [get, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "toolbus.metadata" $job | nindent 2 }}
  annotations: {{ $beforeJob }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }} }
subjects:
  - { kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote .Release.Namespace }} }
{{- if .Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "toolbus.metadata" $job | nindent 2 }}
  annotations: {{ $beforeJob }}
spec:
  podSelector:
    matchLabels:
      {{- include "toolbus.selector" $job | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- /* The API server's address and port differ from cluster to cluster. */}}
  egress: [{}]
{{- end }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "toolbus.metadata" $job | nindent 2 }}
  annotations: {{ merge (dict "helm.sh/hook-weight" "-2") $hook | toJson }}
spec:
  backoffLimit: 2
  activeDeadlineSeconds: {{ $seconds }}
  template:
    metadata:
      {{- include "toolbus.podMetadata" $job | nindent 6 }}
    spec:
      restartPolicy: Never
      serviceAccountName: {{ $name }}
      {{- include "toolbus.pod" (set $job "usesKubernetesApi" true) | nindent 6 }}
      containers:
        - command: [node, -e, {{ .Files.Get "files/stop-format-1.js" | toJson }}]
          {{- include "toolbus.bareContainer" (set $job "resources" .Values.migration.resources) | nindent 10 }}
          env:
            - { name: NAMESPACE, value: {{ quote .Release.Namespace }} }
            - { name: NAME_PREFIX, value: {{ include "toolbus.name" $ | quote }} }
            - { name: NODE_EXTRA_CA_CERTS, value: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt }
{{- end }}
{{- end }}
