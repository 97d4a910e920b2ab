{{- if .Values.networkPolicy.enabled -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "zoneplan.name" . | quote }}
  {{- include "zoneplan.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "zoneplan.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    {{- range $port, $peers := dict "grpc" .Values.networkPolicy.callers "ops" .Values.networkPolicy.scrapers }}
    {{- /* A rule with no peers would admit everyone. */}}
    {{- if $peers }}
    - ports: [{port: {{ $port }}, protocol: TCP}]
      from: {{ toJson $peers }}
    {{- end }}
    {{- end }}
{{- end }}
