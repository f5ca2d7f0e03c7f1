apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-web
  labels:
    helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}
spec:
  replicas: {{ .Values.web.replicaCount }}
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      {{- with .Values.web.tolerations }}
      tolerations: {{ toJson . }}
      {{- end }}
      containers:
        - name: web
          image: web:1
          resources:
            {{- toYaml .Values.web.resources | nindent 12 }}
