{{- range include "toolbus.services" . | fromYamlArray }}
{{- $_ := set . "root" $ }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "toolbus.metadata" . | nindent 2 }}
    {{- /* stop-format-1.yaml deletes a Deployment that lacks this label. */}}
    toolbus/format: '2'
spec:
  {{- if eq .autoscaling.mode "none" }}
  replicas: {{ .replicas }}
  {{- end }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels:
      {{- include "toolbus.selector" . | nindent 6 }}
  template:
    metadata:
      {{- include "toolbus.podMetadata" . | nindent 6 }}
    spec:
      serviceAccountName: {{ include "toolbus.name" $ }}
      {{- /* After the drain, a process records what it has aborted and closes its connections. */}}
      terminationGracePeriodSeconds: {{ add .preStopSeconds .drainSeconds 10 }}
      {{- include "toolbus.pod" . | nindent 6 }}
      topologySpreadConstraints:
        {{- $selector := include "toolbus.selector" . }}
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- $selector | nindent 14 }}
        {{- end }}
      containers:
        - args: [serve, {{ .name }}]
          {{- include "toolbus.container" . | nindent 10 }}
          ports:
            - { name: http, containerPort: 8080 }
            {{- if eq .name "gateway" }}
            - { name: grpc, containerPort: 8081 }
            {{- end }}
            - { name: metrics, containerPort: 9464 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 4
            failureThreshold: 3
          {{- with .preStopSeconds }}
          lifecycle:
            preStop:
              sleep: { seconds: {{ . }} }
          {{- end }}
{{- end }}
