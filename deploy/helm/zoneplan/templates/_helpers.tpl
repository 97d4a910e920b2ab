{{- define "zoneplan.name" -}}
{{- ternary .Release.Name (printf "%s-zoneplan" .Release.Name) (contains "zoneplan" .Release.Name) | trunc 54 | trimSuffix "-" -}}
{{- end -}}

{{- define "zoneplan.selector" -}}
app.kubernetes.io/name: zoneplan
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "zoneplan.metadata" -}}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "zoneplan.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}
