# The least that zoneplan needs in the garden cluster. Each other namespace that a binding's Secret
# is in needs the rule for Secrets too.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: zoneplan
  namespace: garden-kyma
rules:
  - apiGroups: [security.gardener.cloud]
    resources: [credentialsbindings]
    verbs: [list]
  - apiGroups: [core.gardener.cloud]
    resources: [secretbindings]
    verbs: [list]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: zoneplan
  namespace: garden-kyma
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: zoneplan
subjects:
  # Whoever zoneplan's kubeconfig authenticates as.
  - apiGroup: rbac.authorization.k8s.io
    kind: User
    name: zoneplan
