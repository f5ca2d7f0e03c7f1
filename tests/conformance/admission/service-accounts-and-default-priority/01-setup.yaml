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
kind: Pod
metadata: {name: no-account}
spec:
  containers:
  - {name: app, image: 'registry.example.org/app:1'}
  serviceAccountName: ci
---
apiVersion: v1
kind: Pod
metadata: {name: old-field}
spec:
  containers:
  - {name: app, image: 'registry.example.org/app:1'}
  serviceAccount: ci
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: late}
spec:
  selector:
    matchLabels: {app: late}
  template:
    metadata:
      labels: {app: late}
    spec:
      containers:
      - {name: app, image: 'registry.example.org/app:1'}
      serviceAccountName: late
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: never}
spec:
  selector:
    matchLabels: {app: never}
  template:
    metadata:
      labels: {app: never}
    spec:
      containers:
      - {name: app, image: 'registry.example.org/app:1'}
      serviceAccountName: never
---
apiVersion: v1
kind: Pod
metadata: {name: zero}
spec:
  containers:
  - {name: app, image: 'registry.example.org/app:1'}
  priority: 0
---
apiVersion: v1
kind: Pod
metadata: {name: critical}
spec:
  containers:
  - {name: app, image: 'registry.example.org/app:1'}
  priorityClassName: system-node-critical
