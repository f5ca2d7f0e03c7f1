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
  replicas: 2
---
apiVersion: v1
kind: Pod
metadata:
  name: shell
  namespace: team
  labels: {a: b}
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
  - {name: app, image: 'tools:2'}
  hostPID: true
