apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "zoneplan.name" . }}
  {{- include "zoneplan.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "zoneplan.selector" . | nindent 6 }}
