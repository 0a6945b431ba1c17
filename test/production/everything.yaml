# Values that turn on every part of the chart.
image:
  repository: registry.example:5000/platform/toolbus
  digest: sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
  pullSecrets: [registry]
secrets:
  databaseUrl: { name: postgres-app, key: uri }
nats:
  tls: { caSecret: authority, clientSecret: client }
database:
  tls: { caSecret: authority, clientSecret: client }
egressAllow: [10.1.0.0/16, 192.168.1.5, 'fd00::/8', '[fd00::1]', crm.internal]
retentionDays: 90
files:
  storageGiB: 50
  s3: { bucket: toolbus-files, endpoint: 'http://seaweedfs.storage:8333', region: eu-1, prefix: live }
tracing:
  endpoint: http://collector.monitoring:4317
  protocol: grpc
  traceUrl: https://jaeger.example/trace/{trace_id}
plans:
  free: { custom_tools: 1, limits: { tokens_per_month: 5000000 } }
  master: {}
stripe:
  meters: { tool_calls: calls, input_tokens: tokens }
defaults:
  autoscaling: { mode: keda }
  env: { TOOLBUS_TENANT_WAITS: 1000000, OTEL_SERVICE_NAME: a$(HOME) }
  podLabels: { team: platform }
  podAnnotations: { example.com/owner: platform }
  nodeSelector: { kubernetes.io/os: linux }
  tolerations: [{ key: dedicated, operator: Exists }]
  affinity:
    nodeAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - { weight: 1, preference: { matchExpressions: [{ key: fast, operator: Exists }] } }
services:
  gateway:
    autoscaling: { mode: hpa }
    disruptionBudget: { maxUnavailable: 25% }
  executor:
    env: { TOOLBUS_TOOL_CONCURRENCY: 128, TOOLBUS_LOG_LEVEL: debug }
    secretEnv:
      DATABASE_URL: { name: executor-role, key: uri }
    volumes: [{ name: extra, secret: { secretName: authority, items: [{ key: ca.crt, path: ca.crt }] } }]
    volumeMounts: [{ name: extra, mountPath: /etc/extra }]
  synthesizer:
    replicas: 3
    autoscaling: { mode: none }
    disruptionBudget: { enabled: false }
serviceAccount: { annotations: { example.com/role: toolbus } }
service:
  grpc: { type: LoadBalancer, annotations: { example.com/protocol: h2c } }
ingress:
  http:
    { host: bus.example, className: public, tlsSecret: bus, annotations: { example.com/buffering: 'off' } }
  grpc: { host: grpc.bus.example, className: public, tlsSecret: bus }
networkPolicy:
  gateway: { from: [{ namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: ingress } } }] }
  nats: { to: [{ podSelector: { matchLabels: { app: nats } } }] }
  database: { to: [{ ipBlock: { cidr: 10.2.0.0/24 } }], ports: [6432] }
  s3: { to: [{ podSelector: { matchLabels: { app: seaweedfs } } }] }
  outbound:
    rules: [{ to: [{ podSelector: { matchLabels: { app: crm } } }], ports: [{ port: 443 }] }]
podMonitor: { enabled: true, labels: { release: prometheus } }
keda: { prometheusUrl: 'http://prometheus.monitoring:9090', authentication: prometheus, authModes: bearer }
