{{- define "queue-lock.name" -}}
{{ .Values.name | default .Release.Name | quote }}
{{- end }}

{{- define "queue-lock.labels" -}}
{{- $own := dict
  "app.kubernetes.io/name" .Chart.Name
  "app.kubernetes.io/instance" .Release.Name
  "app.kubernetes.io/managed-by" .Release.Service
  "helm.sh/chart" (printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_") -}}
{{ merge $own (.Values.labels | default dict) | toYaml }}
{{- end }}
