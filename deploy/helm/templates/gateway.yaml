{{- /* HTTP and gRPC have a Service and an Ingress each, because controllers choose the protocol by annotation. */}}
{{- range $api, $port := dict "http" 8080 "grpc" 8081 }}
{{- $gateway := dict "root" $ "name" "gateway" "suffix" $api }}
{{- $service := get $.Values.service $api }}
{{- $ingress := get $.Values.ingress $api }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "toolbus.metadata" $gateway | nindent 2 }}
  {{- with $service.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  type: {{ $service.type }}
  selector:
    {{- include "toolbus.selector" $gateway | nindent 4 }}
  ports:
    - name: {{ $api }}
      port: {{ $port }}
      targetPort: {{ $api }}
      {{- if eq $api "grpc" }}
      appProtocol: kubernetes.io/h2c
      {{- end }}
{{- if $ingress.host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "toolbus.metadata" $gateway | nindent 2 }}
  {{- with $ingress.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  {{- with $ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $ingress.tlsSecret }}
  tls:
    - hosts: [{{ quote $ingress.host }}]
      secretName: {{ quote . }}
  {{- end }}
  rules:
    - host: {{ quote $ingress.host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: {{ include "toolbus.name" $ }}-{{ $api }}
                port: { name: {{ $api }} }
{{- end }}
{{- end }}
{{- if and .Values.ingress.http.host (eq .Values.ingress.http.host .Values.ingress.grpc.host) }}
{{- fail "ingress.grpc.host must differ from ingress.http.host" }}
{{- end }}
