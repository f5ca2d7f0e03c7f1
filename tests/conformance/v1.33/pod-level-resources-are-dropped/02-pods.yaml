apiVersion: v1
kind: Pod
metadata: {name: pod-level}
spec:
  resources: {requests: {cpu: "8"}}
  containers:
  - name: main
    image: registry.example.org/app:1.0
    resources: {requests: {cpu: 100m}}
---
apiVersion: v1
kind: Pod
metadata: {name: too-large}
spec:
  containers:
  - name: main
    image: registry.example.org/app:1.0
    resources: {requests: {cpu: 8}}
