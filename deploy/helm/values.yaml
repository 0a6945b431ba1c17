# Build it from deploy/Dockerfile and push it to your registry. The default tag is the chart's appVersion.
image:
  repository: toolbus
  tag: ''
  digest: ''
  pullPolicy: IfNotPresent
  pullSecrets: []

# The chart makes no Secret. Each value comes from this one, unless its entry below has a `name`.
existingSecret: toolbus
secrets:
  natsUrl: { key: NATS_URL }
  databaseUrl: { key: DATABASE_URL }
  adminKey: { key: TOOLBUS_ADMIN_KEY }
  secretKey: { key: TOOLBUS_SECRET_KEY }
  previousSecretKeys: { key: TOOLBUS_PREVIOUS_SECRET_KEYS, optional: true }
  stripeKey: { key: TOOLBUS_STRIPE_KEY }
  s3AccessKeyId: { key: TOOLBUS_S3_ACCESS_KEY_ID }
  s3SecretAccessKey: { key: TOOLBUS_S3_SECRET_ACCESS_KEY }

nats:
  # Copies of each stream. Use 1 with a single broker.
  streamReplicas: 3
  tls:
    # A Secret with the authority that signed the server's certificate.
    caSecret: ''
    caKey: ca.crt
    # A Secret with a client certificate, in tls.crt and tls.key.
    clientSecret: ''

database:
  # Connections of each replica of the four services that have a database.
  pool: 10
  tls:
    caSecret: ''
    caKey: ca.crt
    clientSecret: ''

files:
  # What a tenant may store if neither it nor its plan has a storage_bytes.
  storageGiB: 10
  # With a bucket, new files go there and not into PostgreSQL. See docs/files.md.
  s3:
    bucket: ''
    # For any store but Amazon's, such as http://seaweedfs.storage:8333.
    endpoint: ''
    region: us-east-1
    prefix: ''
    # With false, the AWS SDK looks for credentials itself, such as a role of the service account.
    useAccessKey: true

# The gateway's address from outside, for callbacks and phone lines. The default is that of ingress.http.
publicUrl: ''
# Private host names, addresses and CIDRs that tools and models may reach.
egressAllow: []
# The age at which finished work is deleted. 0 keeps it for ever.
retentionDays: 0
logLevel: info

tracing:
  # A collector's base URL, such as http://otel-collector.monitoring:4318.
  endpoint: ''
  protocol: http/protobuf
  # The console's link to a trace, such as https://jaeger.example/trace/{trace_id}.
  traceUrl: ''

# Plans and prices by name, as in docs/billing.md. They replace the three built-in plans.
plans: {}
stripe:
  # Fields of usage and their meters' event names, such as tool_calls: calls. Any entry turns the export on.
  meters: {}

# What every service has, unless its entry in `services` says otherwise. Maps are merged, and lists replaced.
defaults:
  # Used when autoscaling.mode is none.
  replicas: 2
  autoscaling:
    # none, hpa (on CPU) or keda (on CPU and the backlog).
    mode: hpa
    minReplicas: 2
    maxReplicas: 4
    cpuPercent: 80
    # For keda: how much waiting work calls for one replica. 0 scales on CPU alone.
    backlogPerReplica: 50
  # How long a stopping pod may finish its work. Its grace period follows from this.
  drainSeconds: 25
  # How long a stopping pod goes on as usual, while load balancers learn of it.
  preStopSeconds: 0
  disruptionBudget: { enabled: true, maxUnavailable: 1 }
  resources:
    requests: { cpu: 500m, memory: 256Mi }
    limits: { memory: 1Gi }
  # Further settings, as NAME: value and as NAME: {name, key} of a Secret. They replace the chart's own.
  env: {}
  secretEnv: {}
  volumes: []
  volumeMounts: []
  podLabels: {}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ''

services:
  gateway:
    preStopSeconds: 10
    drainSeconds: 60
    autoscaling: { backlogPerReplica: 0 }
  registry:
    resources: { requests: { cpu: 250m } }
    autoscaling: { backlogPerReplica: 0 }
  orchestrator:
    drainSeconds: 120
  executor:
    # Keep this above your tools' longest timeout_ms, or a restart can leave a call `unknown`.
    drainSeconds: 120
  synthesizer:
    resources: { requests: { cpu: 250m } }
  billing:
    resources: { requests: { cpu: 250m } }

# Runs before each install and upgrade, so that a migration that fails leaves the old pods serving.
migration:
  enabled: true
  # Before an upgrade from format 1, a Job deletes the old Deployments. See docs/upgrades.md.
  stopFormat1: true
  deadlineSeconds: 600
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 512Mi }

# Set these to null where the cluster assigns ids, as OpenShift does.
podSecurityContext: { runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000 }
serviceAccount: { annotations: {} }

# The gateway's two Services.
service:
  http: { type: ClusterIP, annotations: {} }
  grpc: { type: ClusterIP, annotations: {} }

# An Ingress is made for each that has a host.
ingress:
  http: { host: '', className: '', tlsSecret: '', annotations: {} }
  grpc: { host: '', className: '', tlsSecret: '', annotations: {} }

# `from` and `to` are lists of NetworkPolicy peers. An empty one allows any peer on those ports.
networkPolicy:
  enabled: true
  gateway: { from: [] }
  metrics: { from: [{ namespaceSelector: {} }] }
  dns: { to: [], ports: [53] }
  nats: { to: [], ports: [4222] }
  database: { to: [], ports: [5432] }
  # The port is that of tracing.endpoint.
  tracing: { to: [] }
  # For the orchestrator. The port is that of files.s3.endpoint, or else 443.
  s3: { to: [] }
  # For the services that call tools, models and webhooks. The addresses in egressAllow are added.
  outbound:
    internet: true
    # Further egress rules, as for a host name in egressAllow.
    rules: []

# For the Prometheus Operator.
podMonitor: { enabled: false, interval: 15s, labels: {} }

keda:
  # A Prometheus that scrapes the pods, and labels their series with `namespace`.
  prometheusUrl: ''
  # The name of a TriggerAuthentication, and how it authenticates, such as bearer.
  authentication: ''
  authModes: ''
