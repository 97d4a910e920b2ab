# Text that looks like a number or a boolean needs quotes, as in tag: "1.10". The chart refuses it without.

image:
  # Build the image with deploy/package, and push it where the cluster can pull it.
  repository: zoneplan
  # The chart's appVersion if empty.
  tag: ""
  # Such as sha256:…, which then decides what is pulled.
  digest: ""
  pullPolicy: IfNotPresent
  pullSecrets: []
# Added to image.pullSecrets.
imagePullSecrets: []

replicas: 3
# Used instead of `replicas` if it is set.
replicaCount: null

nameOverride: ""
fullnameOverride: ""
# For every object and pod.
commonLabels: {}

# The providers file. Set this, a snapshot, or both.
providers: {}
# The accounts file. Left empty, each provider has the pod's own identity as the account `default`.
# With client certificates, several accounts or `gardener` need `callers`, which says who may use which.
accounts: {}
# `builtin`, to try the service with no cloud account, or the path of a file in `extraVolumeMounts`.
snapshot: ""
# Or a ConfigMap that holds a file from `zoneplan snapshot`, of up to 1 MiB.
snapshotConfigMap:
  name: ""
  key: snapshot.json.gz

tls:
  # A Secret with tls.crt and tls.key, as cert-manager writes it.
  secretName: ""
  # The Secret's key with the authorities whose clients are admitted. Empty asks for no client certificate.
  clientCaKey: ca.crt
# Serve without client certificates, where a service mesh admits the callers.
allowUnauthenticated: false

serviceAccount:
  create: true
  # The name of the chart's other objects if empty, or `default` if none is created.
  name: ""
  # For workload identity: eks.amazonaws.com/role-arn, azure.workload.identity/client-id or
  # iam.gke.io/gcp-service-account.
  annotations: {}
  # Needed only to reach Gardener in this same cluster, with no kubeconfig.
  automountToken: false

service:
  # With another type, only the headless Service has the port of the metrics.
  type: ClusterIP
  port: 50051
  annotations: {}
  # The cluster's own if empty. The pods listen on both IPv4 and IPv6.
  ipFamilyPolicy: ""
  ipFamilies: []

# Limits who may connect to the pods, and not where the pods may connect.
networkPolicy:
  enabled: false
  # The peers that may call the API: at first, this namespace's pods. An empty list admits nobody.
  callers:
    - podSelector: {}
  # The peers that may read the metrics: at first, every pod of the cluster.
  scrapers:
    - namespaceSelector: {}

# These two need the Prometheus Operator. Their labels are those by which your Prometheus selects them.
serviceMonitor:
  enabled: false
  labels: {}
  # Prometheus's own if empty.
  interval: ""
  scrapeTimeout: ""
# The rules in alerts.yaml.
prometheusRule:
  enabled: false
  labels: {}

podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

# Azure's workload identity also needs azure.workload.identity/use: "true".
podLabels: {}
podAnnotations: {}

# Secrets to mount, each at /var/run/secrets/zoneplan/<name>, for `secretDir` and `kubeconfig`.
secrets: []
extraArgs: []
extraEnv: []
extraEnvFrom: []
extraVolumes: []
extraVolumeMounts: []

# With another memory limit, set --max-in-flight-mib in extraArgs to about three eighths of it.
resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 512Mi}

# Keep it above the 5 s for which a stopping pod still takes requests, plus --shutdown-timeout (20 s).
terminationGracePeriodSeconds: 30

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
# If empty, the replicas spread over zones and nodes where they can.
topologySpreadConstraints: []
