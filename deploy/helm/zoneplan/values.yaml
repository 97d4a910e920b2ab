image:
  # Build the Dockerfile, and push it where the cluster can pull it.
  repository: zoneplan
  # The chart's appVersion if empty.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

replicas: 3

# The providers file. Set this or `snapshot`.
providers: {}
# The accounts file. Left empty, each provider has the pod's own identity as the account `default`.
accounts: {}
# `builtin`, to try the service with no cloud account.
snapshot: ""

tls:
  # A Secret with tls.crt and tls.key, as cert-manager writes it.
  secretName: ""
  # The Secret's key with the authorities whose clients are admitted. Empty asks for no client certificate.
  clientCaKey: ca.crt
# Serve without client certificates, where a service mesh admits the callers.
allowUnauthenticated: false

serviceAccount:
  # For workload identity: eks.amazonaws.com/role-arn, azure.workload.identity/client-id or
  # iam.gke.io/gcp-service-account.
  annotations: {}
  # Needed only to reach Gardener in this same cluster, with no kubeconfig.
  automountToken: false

# Azure's workload identity also needs azure.workload.identity/use: "true".
podLabels: {}
podAnnotations: {}

# Secrets to mount, each at /var/run/secrets/zoneplan/<name>, for `secretDir` and `kubeconfig`.
secrets: []
extraArgs: []
extraEnv: []

resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 512Mi}

nodeSelector: {}
tolerations: []
