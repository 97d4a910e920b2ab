{{- /* The headless one gives clients every replica's address, so that they can balance their calls. */}}
{{- $service := .Values.service }}
{{- range $headless := list false true }}
---
apiVersion: v1
kind: Service
metadata:
  {{- if $headless }}
  name: {{ include "zoneplan.name" $ }}-headless
  {{- include "zoneplan.metadataWith" (list $ (dict "app.kubernetes.io/component" "headless")) | nindent 2 }}
  {{- else }}
  name: {{ include "zoneplan.name" $ | quote }}
  {{- include "zoneplan.metadata" $ | nindent 2 }}
  annotations: {{ toJson $service.annotations }}
  {{- end }}
spec:
  {{- if $headless }}
  clusterIP: None
  {{- else }}
  type: {{ $service.type }}
  {{- end }}
  {{- with $service.ipFamilyPolicy }}
  ipFamilyPolicy: {{ . }}
  {{- end }}
  {{- with $service.ipFamilies }}
  ipFamilies: {{ toJson . }}
  {{- end }}
  selector:
    {{- include "zoneplan.selector" $ | nindent 4 }}
  ports:
    - name: grpc
      port: {{ ternary 50051 $service.port $headless }}
      targetPort: grpc
      appProtocol: {{ ternary "grpc" "tls" (empty $.Values.tls.secretName) }}
    {{- /* The metrics ask for no certificate, so they stay inside the cluster. */}}
    {{- if or $headless (eq $service.type "ClusterIP") }}
    - {name: ops, port: 9090, targetPort: ops, appProtocol: http}
    {{- end }}
{{- end }}
