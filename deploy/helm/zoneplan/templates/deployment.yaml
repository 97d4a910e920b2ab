apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "zoneplan.name" . | quote }}
  {{- include "zoneplan.metadata" . | nindent 2 }}
spec:
  replicas: {{ ternary .Values.replicas .Values.replicaCount (kindIs "invalid" .Values.replicaCount) }}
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
        {{- include "zoneplan.labels" (list . .Values.podLabels) | nindent 8 }}
    spec:
      serviceAccountName: {{ include "zoneplan.serviceAccount" . | quote }}
      automountServiceAccountToken: {{ .Values.serviceAccount.automountToken }}
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ .Values.terminationGracePeriodSeconds }}
      imagePullSecrets: {{ concat (default list .Values.image.pullSecrets) (default list .Values.imagePullSecrets) | default list | toJson }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity: {{ toJson .Values.affinity }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      securityContext: {{ toJson .Values.podSecurityContext }}
      {{- with .Values.topologySpreadConstraints }}
      topologySpreadConstraints: {{ toJson . }}
      {{- else }}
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
      {{- end }}
      containers:
        - name: zoneplan
          image: {{ include "zoneplan.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --listen=[::]:50051
            - --ops-listen=[::]:9090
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
            {{- if .Values.snapshotConfigMap.name }}
            - {{ printf "--snapshot=/var/lib/zoneplan/%s" .Values.snapshotConfigMap.key | quote }}
            {{- end }}
            {{- if .Values.tls.secretName }}
            - --tls-cert=/var/run/tls/tls.crt
            - --tls-key=/var/run/tls/tls.key
            {{- end }}
            {{- if include "zoneplan.mutualTls" . }}
            - {{ printf "--tls-client-ca=/var/run/tls/%s" .Values.tls.clientCaKey | quote }}
            {{- else }}
            - --allow-unauthenticated
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env: {{ toJson .Values.extraEnv }}
          envFrom: {{ toJson .Values.extraEnvFrom }}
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
          securityContext: {{ toJson .Values.securityContext }}
          volumeMounts:
            - {name: config, mountPath: /etc/zoneplan, readOnly: true}
            {{- if .Values.snapshotConfigMap.name }}
            - {name: snapshot, mountPath: /var/lib/zoneplan, readOnly: true}
            {{- end }}
            {{- if .Values.tls.secretName }}
            - {name: tls, mountPath: /var/run/tls, readOnly: true}
            {{- end }}
            {{- range $index, $name := .Values.secrets }}
            - {name: secret-{{ $index }}, mountPath: {{ printf "/var/run/secrets/zoneplan/%s" $name | quote }}, readOnly: true}
            {{- end }}
            {{- range .Values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - name: config
          configMap: {name: {{ include "zoneplan.name" . | quote }} }
        {{- with .Values.snapshotConfigMap.name }}
        - name: snapshot
          configMap: {name: {{ quote . }} }
        {{- end }}
        {{- with .Values.tls.secretName }}
        - name: tls
          secret: {secretName: {{ quote . }} }
        {{- end }}
        {{- range $index, $name := .Values.secrets }}
        - name: secret-{{ $index }}
          # One account's missing Secret must not keep the others from being served.
          secret: {secretName: {{ quote $name }}, optional: true}
        {{- end }}
        {{- range .Values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
