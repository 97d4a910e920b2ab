{{- $mutual := and .Values.tls.secretName .Values.tls.clientCaKey }}
{{- if not (or .Values.providers .Values.snapshot) }}
{{- fail "Set providers, or snapshot=builtin to try the service with recorded data." }}
{{- end }}
{{- if not (or $mutual .Values.allowUnauthenticated) }}
{{- fail "Every caller may use every account: set tls.secretName, or allowUnauthenticated=true behind a service mesh." }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "zoneplan.name" . }}
  {{- include "zoneplan.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "zoneplan.selector" . | nindent 6 }}
  template:
    metadata:
      # No checksum of the ConfigMap: the server takes up its changes, and keeps its cache.
      annotations: {{ toJson .Values.podAnnotations }}
      labels:
        {{- include "zoneplan.selector" . | nindent 8 }}
        {{- range $key, $value := .Values.podLabels }}
        {{ quote $key }}: {{ quote $value }}
        {{- end }}
    spec:
      serviceAccountName: {{ include "zoneplan.name" . }}
      enableServiceLinks: false
      # More than --shutdown-delay and --shutdown-timeout together.
      terminationGracePeriodSeconds: 30
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      # Replicas have no volumes, so running anywhere is better than waiting for a zone.
      topologySpreadConstraints:
        {{- range list "topology.kubernetes.io/zone" "kubernetes.io/hostname" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "zoneplan.selector" $ | nindent 14 }}
        {{- end }}
      containers:
        - name: zoneplan
          image: {{ printf "%s:%s" .Values.image.repository (toString (default .Chart.AppVersion .Values.image.tag)) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --listen=0.0.0.0:50051
            - --ops-listen=0.0.0.0:9090
            - --shutdown-delay=5s
            {{- if .Values.providers }}
            - --providers=/etc/zoneplan/providers.yaml
            {{- end }}
            {{- if .Values.accounts }}
            - --accounts=/etc/zoneplan/accounts.yaml
            {{- end }}
            {{- with .Values.snapshot }}
            - {{ printf "--snapshot=%s" . | quote }}
            {{- end }}
            {{- if .Values.tls.secretName }}
            - --tls-cert=/var/run/tls/tls.crt
            - --tls-key=/var/run/tls/tls.key
            {{- end }}
            {{- if $mutual }}
            - {{ printf "--tls-client-ca=/var/run/tls/%s" .Values.tls.clientCaKey | quote }}
            {{- else }}
            - --allow-unauthenticated
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env: {{ toJson .Values.extraEnv }}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: ops, containerPort: 9090}
          startupProbe:
            httpGet: {path: /healthz, port: ops}
            periodSeconds: 1
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: ops}
          readinessProbe:
            httpGet: {path: /readyz, port: ops}
            periodSeconds: 5
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/zoneplan, readOnly: true}
            {{- if .Values.tls.secretName }}
            - {name: tls, mountPath: /var/run/tls, readOnly: true}
            {{- end }}
            {{- range $index, $name := .Values.secrets }}
            - {name: secret-{{ $index }}, mountPath: {{ printf "/var/run/secrets/zoneplan/%s" $name | quote }}, readOnly: true}
            {{- end }}
      volumes:
        - name: config
          configMap: {name: {{ include "zoneplan.name" . }} }
        {{- with .Values.tls.secretName }}
        - name: tls
          secret: {secretName: {{ quote . }} }
        {{- end }}
        {{- range $index, $name := .Values.secrets }}
        - name: secret-{{ $index }}
          # One account's missing Secret must not keep the others from being served.
          secret: {secretName: {{ quote $name }}, optional: true}
        {{- end }}
