{{- /*
Helm turns an unquoted 1.10 into 1.1, 012345670123 into 1402433619 and `no` into false before a template
sees it. What was written is lost by then, so the chart can only refuse.
*/}}

{{- /* Takes a list of a path and the value there, and gives a line for each thing that lacks its quotes. */}}
{{- define "zoneplan.unquoted" -}}
{{- $path := first . }}
{{- $value := last . }}
{{- if kindIs "map" $value }}
{{- range $key, $inner := $value }}
{{- $below := printf "%s.%s" $path $key | trimPrefix "." }}
{{- /* A key is always text by now, so only its shape tells: a boolean, a float, or an AWS ID read as octal. */}}
{{- if or (regexMatch `^(true|false|[0-9.]+e\+[0-9]+)$` $key) (regexMatch `(?i)^accounts\.aws\.[1-9][0-9]{6,9}$` $below) }}
{{ $below }}: this name looks changed by Helm: put quotes around it. If it has them, choose another name.
{{- end }}
{{- include "zoneplan.unquoted" (list $below $inner) }}
{{- end }}
{{- else if kindIs "slice" $value }}
{{- range $index, $inner := $value }}
{{- include "zoneplan.unquoted" (list (printf "%s[%d]" $path $index) $inner) }}
{{- end }}
{{- else if not (or (typeIs "string" $value) (kindIs "invalid" $value)) }}
{{- if include "zoneplan.needsText" $path }}
{{ $path }} was read as {{ toJson $value }}: put quotes around it.
{{- end }}
{{- end }}
{{- end -}}

{{- /* Takes a path, and is empty if a number or a boolean may stand there. */}}
{{- define "zoneplan.needsText" -}}
{{- /* The server's files ignore the case, dashes and underscores of keys. */}}
{{- $path := regexReplaceAll `[-_]|\[[0-9]+\]` (lower .) "" }}
{{- $kubernetes := `^(extra(env|envfrom|volumes|volumemounts)|(pod)?securitycontext|tolerations|affinity|topologyspreadconstraints|networkpolicy\.(callers|scrapers))\.` }}
{{- if regexMatch $kubernetes $path }}
{{- /* Kubernetes keeps adding numbers to these, so the text is listed. Its API refuses what this misses. */}}
{{- if regexMatch `(name|namespaces|keys?|values?|path|prefix)$|\.(matchlabels|labels|annotations|volumeattributes|selinuxoptions)\.` $path }}true{{ end }}
{{- else }}
{{- $others := list
  `enabled|replicas|replicacount|allowunauthenticated|terminationgraceperiodseconds|service\.port`
  `(networkpolicy|servicemonitor|prometheusrule|poddisruptionbudget)\.enabled|poddisruptionbudget\.maxunavailable`
  `serviceaccount\.(create|automounttoken)|resources\.(requests|limits)\..+`
  `providers\..+\.(zonesdiscovery|dualstack|availabilityzonecount|prices\..+)|accounts\.callers\.borrow`
}}
{{- if not (regexMatch (printf "^(%s)$" (join "|" $others)) $path) }}true{{ end }}
{{- end }}
{{- end -}}
