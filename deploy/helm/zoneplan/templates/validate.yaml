{{- /* What values.schema.json cannot check or explain. Helm renders this file first, as its name sorts last. */}}
{{- if not .Values.service }}
{{- fail "This chart's defaults are missing: upgrade with --reset-then-reuse-values instead of --reuse-values." }}
{{- end }}
{{- with include "zoneplan.unquoted" (list "" (omit .Values "global")) }}
{{- fail (printf "The chart needs text where Helm read something else. With --set, use --set-string.%s" .) }}
{{- end }}
{{- if not (or .Values.providers .Values.snapshot .Values.snapshotConfigMap.name) }}
{{- fail "Set providers, or snapshot=builtin to try the service with recorded data." }}
{{- end }}
{{- if and .Values.snapshot .Values.snapshotConfigMap.name }}
{{- fail "snapshot and snapshotConfigMap.name are two snapshots: keep one." }}
{{- end }}
{{- if not (or (include "zoneplan.mutualTls" .) .Values.allowUnauthenticated) }}
{{- fail "Every caller may use every account: set tls.secretName, or allowUnauthenticated=true behind a service mesh." }}
{{- end }}
{{- $hasCallers := false }}
{{- $hasGardener := false }}
{{- $accounts := list }}
{{- range $section, $content := .Values.accounts }}
{{- if eq (lower $section) "callers" }}
{{- $hasCallers = true }}
{{- else if eq (lower $section) "gardener" }}
{{- $hasGardener = true }}
{{- else if kindIs "map" $content }}
{{- $accounts = concat $accounts (keys $content) | uniq }}
{{- end }}
{{- end }}
{{- /* The server refuses these two as well, but only once its pods are crashing. */}}
{{- if and $hasCallers (not (include "zoneplan.mutualTls" .)) }}
{{- fail "accounts.callers knows a caller by its certificate: set tls.secretName and tls.clientCaKey." }}
{{- end }}
{{- if and (include "zoneplan.mutualTls" .) (not $hasCallers) (or $hasGardener (gt (len $accounts) 1)) }}
{{- fail `There are several accounts and no accounts.callers. List who may use which, or allow all by giving accounts this line: callers: [{name: "*", accounts: ["*"], borrow: true}]` }}
{{- end }}
