{{- $priority := .Values.scheduling.podPriority }}
{{- if $priority.enabled }}
{{- range $name, $value := dict "user" $priority.defaultPriority "puller" $priority.imagePullerPriority "placeholder" $priority.userPlaceholderPriority }}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: {{ $name }}}
value: {{ $value }}
{{- end }}
{{- end }}
{{- range $name := list "hook-image-puller" "continuous-image-puller" }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ $name }}
  {{- if eq $name "hook-image-puller" }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
  {{- end }}
spec:
  selector:
    matchLabels: {component: {{ $name }}}
  template:
    metadata:
      labels: {component: {{ $name }}}
    spec:
      {{- if $priority.enabled }}
      priorityClassName: puller
      {{- end }}
      terminationGracePeriodSeconds: 0
      containers:
        - {name: pause, image: "pause:3"}
{{- end }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: user-placeholder}
spec:
  replicas: {{ .Values.scheduling.userPlaceholder.replicas }}
  podManagementPolicy: Parallel
  selector:
    matchLabels: {component: user-placeholder}
  template:
    metadata:
      labels: {component: user-placeholder}
    spec:
      {{- if $priority.enabled }}
      priorityClassName: placeholder
      {{- end }}
      {{- with .Values.singleuser.extraPodAffinity.required }}
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution: {{ toJson . }}
      {{- end }}
      terminationGracePeriodSeconds: 0
      containers:
        - name: pause
          image: pause:3
          resources:
            requests: {memory: 1Gi}
