{{- if .Values.worker.enabled }}
apiVersion: v1
kind: Pod
metadata:
  name: worker
spec:
  containers:
    - name: worker
      image: worker:1
      resources:
        requests:
          cpu: {{ .Values.worker.cpu }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: ledger
  annotations:
    helm.sh/resource-policy: keep
{{- end }}
