apiVersion: v1
kind: Node
metadata:
  name: node-1
  labels: {kubernetes.io/hostname: node-1}
status:
  allocatable: {cpu: '16', memory: 64Gi, pods: '110', example.org/gpu: '4'}
  capacity: {cpu: '16', memory: 64Gi, pods: '110', example.org/gpu: '4'}
---
apiVersion: v1
kind: Namespace
metadata: {name: team}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: team}
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - {name: app, image: 'registry.example.org/app:1'}
      hostNetwork: true
---
apiVersion: v1
kind: Pod
metadata: {name: shell, namespace: team}
spec:
  containers:
  - {name: app, image: 'registry.example.org/app:1'}
  hostPID: true
---
apiVersion: v1
kind: Pod
metadata: {name: tools, namespace: team}
spec:
  containers:
  - {name: app, image: 'registry.example.org/app:1'}
  hostPID: true
