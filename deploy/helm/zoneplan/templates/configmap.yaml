apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "zoneplan.name" . | quote }}
  {{- include "zoneplan.metadata" . | nindent 2 }}
data:
  providers.yaml: {{ toYaml .Values.providers | quote }}
  accounts.yaml: {{ toYaml .Values.accounts | quote }}
