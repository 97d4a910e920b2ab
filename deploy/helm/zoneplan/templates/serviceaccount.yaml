apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "zoneplan.name" . }}
  {{- include "zoneplan.metadata" . | nindent 2 }}
  annotations: {{ toJson .Values.serviceAccount.annotations }}
automountServiceAccountToken: {{ .Values.serviceAccount.automountToken }}
