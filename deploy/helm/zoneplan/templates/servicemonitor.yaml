{{- if .Values.serviceMonitor.enabled -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "zoneplan.name" . | quote }}
  {{- include "zoneplan.metadataWith" (list . .Values.serviceMonitor.labels) | nindent 2 }}
spec:
  jobLabel: app.kubernetes.io/name
  # One of the two Services, or each replica would be counted twice.
  selector:
    matchLabels:
      {{- include "zoneplan.selector" . | nindent 6 }}
      app.kubernetes.io/component: headless
  endpoints:
    - port: ops
      {{- with .Values.serviceMonitor.interval }}
      interval: {{ quote . }}
      {{- end }}
      {{- with .Values.serviceMonitor.scrapeTimeout }}
      scrapeTimeout: {{ quote . }}
      {{- end }}
{{- end }}
