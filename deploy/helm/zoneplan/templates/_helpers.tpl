{{- /* 54 characters leave room for "-headless". */}}
{{- define "zoneplan.name" -}}
{{- $chart := default "zoneplan" .Values.nameOverride }}
{{- $name := ternary .Release.Name (printf "%s-%s" .Release.Name $chart) (contains $chart .Release.Name) }}
{{- default $name .Values.fullnameOverride | trunc 54 | trimSuffix "-" -}}
{{- end -}}

{{- define "zoneplan.selector" -}}
app.kubernetes.io/name: zoneplan
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- /* Takes a list of the chart's context and maps of further labels, of which later ones win. */}}
{{- define "zoneplan.labels" -}}
{{- $chart := first . }}
{{- $labels := dict }}
{{- range append (prepend (rest .) $chart.Values.commonLabels) (include "zoneplan.selector" $chart | fromYaml) }}
{{- range $key, $value := . }}
{{- $_ := set $labels $key (default "" $value) }}
{{- end }}
{{- end }}
{{- toYaml $labels }}
{{- end -}}

{{- /* Takes a list of the chart's context and a map of further labels. */}}
{{- define "zoneplan.metadataWith" -}}
{{- $chart := first . }}
{{- $release := dict "app.kubernetes.io/version" $chart.Chart.AppVersion "app.kubernetes.io/managed-by" $chart.Release.Service -}}
namespace: {{ $chart.Release.Namespace | quote }}
labels:
  {{- include "zoneplan.labels" (list $chart $release (last .)) | nindent 2 }}
{{- end -}}

{{- define "zoneplan.metadata" -}}
{{- include "zoneplan.metadataWith" (list . dict) }}
{{- end -}}

{{- define "zoneplan.serviceAccount" -}}
{{- .Values.serviceAccount.name | default (ternary (include "zoneplan.name" .) "default" .Values.serviceAccount.create) }}
{{- end -}}

{{- define "zoneplan.image" -}}
{{- .Values.image.repository }}:{{ default .Chart.AppVersion .Values.image.tag }}{{ with .Values.image.digest }}@{{ . }}{{ end }}
{{- end -}}

{{- /* Empty unless callers need a certificate. */}}
{{- define "zoneplan.mutualTls" -}}
{{- if and .Values.tls.secretName .Values.tls.clientCaKey }}true{{ end }}
{{- end -}}
