{{- if .Values.prometheusRule.enabled -}}
{{- $rules := .Files.Get "alerts.yaml" }}
{{- /* With the ServiceMonitor's labels, each release alerts on its own replicas alone. */}}
{{- if .Values.serviceMonitor.enabled }}
{{- $own := printf "${1}namespace=%q,service=\"%s-headless\"," .Release.Namespace (include "zoneplan.name" .) }}
{{- $rules = regexReplaceAll "(zoneplan_\\w+\\{)" $rules $own }}
{{- end -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "zoneplan.name" . | quote }}
  {{- include "zoneplan.metadataWith" (list . .Values.prometheusRule.labels) | nindent 2 }}
spec:
  {{- fromYaml $rules | toYaml | nindent 2 }}
{{- end }}
