{{- /* The headless one gives clients every replica's address, so that they can balance their calls. */}}
{{- range $suffix := list "" "-headless" }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "zoneplan.name" $ }}{{ $suffix }}
  {{- include "zoneplan.metadata" $ | nindent 2 }}
spec:
  {{- if $suffix }}
  clusterIP: None
  {{- end }}
  selector:
    {{- include "zoneplan.selector" $ | nindent 4 }}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc, appProtocol: {{ ternary "tls" "grpc" (not (empty $.Values.tls.secretName)) }} }
    - {name: ops, port: 9090, targetPort: ops, appProtocol: http}
{{- end }}
