apiVersion: v1
kind: Pod
metadata: {name: fraction}
spec:
  affinity:
    nodeAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 10
        preference: {matchExpressions: [{key: generation, operator: Gt, values: ["4.5"]}]}
  containers:
  - name: main
    image: registry.example.org/app:1.0
    resources: {requests: {cpu: 100m}}
---
apiVersion: v1
kind: Pod
metadata: {name: several}
spec:
  affinity:
    nodeAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 10
        preference: {matchExpressions: [{key: disk, operator: In, values: [ssd, "very fast"]}]}
      - weight: 10
        preference: {matchExpressions: [{key: generation, operator: Lt, values: ["-1"]}]}
      - weight: 10
        preference: {matchExpressions: [{key: generation, operator: Gt, values: ["4.5"]}]}
  containers:
  - name: main
    image: registry.example.org/app:1.0
    resources: {requests: {cpu: 100m}}
---
apiVersion: v1
kind: Pod
metadata: {name: one-choice}
spec:
  nodeSelector: {kubernetes.io/hostname: node-1}
  affinity:
    nodeAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 10
        preference: {matchExpressions: [{key: generation, operator: Gt, values: ["4.5"]}]}
  containers:
  - name: main
    image: registry.example.org/app:1.0
    resources: {requests: {cpu: 100m}}
