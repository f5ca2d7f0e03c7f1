apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ include "queue-lock.name" . }}
  labels:
    {{- include "queue-lock.labels" . | nindent 4 }}
spec:
  policyName: {{ include "queue-lock.name" . }}
  validationActions: {{ toJson .Values.validationActions }}
  {{- with .Values.namespaces }}
  matchResources:
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: In
          values: {{ toJson . }}
  {{- end }}
