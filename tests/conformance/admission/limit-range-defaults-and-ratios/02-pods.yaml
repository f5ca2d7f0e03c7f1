apiVersion: apps/v1
kind: Deployment
metadata: {name: bare, namespace: max}
spec:
  selector:
    matchLabels: {app: bare}
  template:
    metadata:
      labels: {app: bare}
    spec:
      containers:
      - {name: app, image: 'registry.example.org/app:1'}
  replicas: 2
---
apiVersion: v1
kind: Pod
metadata: {name: above, namespace: max}
spec:
  containers:
  - name: app
    image: registry.example.org/app:1
    resources:
      requests: {cpu: '11'}
---
apiVersion: v1
kind: Pod
metadata: {name: large, namespace: max}
spec:
  containers:
  - name: app
    image: registry.example.org/app:1
    resources:
      limits: {cpu: '12'}
---
apiVersion: v1
kind: Pod
metadata: {name: thin, namespace: ratio}
spec:
  containers:
  - name: app
    image: registry.example.org/app:1
    resources:
      requests: {cpu: 300m}
---
apiVersion: v1
kind: Pod
metadata: {name: both, namespace: ratio}
spec:
  containers:
  - name: app
    image: registry.example.org/app:1
    resources:
      requests: {cpu: 100m, memory: 32Mi}
  initContainers:
  - name: setup
    image: a
    resources:
      requests: {cpu: '0'}
---
apiVersion: v1
kind: Pod
metadata: {name: in-turn, namespace: pod}
spec:
  containers:
  - name: app
    image: registry.example.org/app:1
    resources:
      limits: {cpu: 1500m}
  initContainers:
  - name: setup
    image: a
    resources:
      limits: {cpu: '2'}
---
apiVersion: v1
kind: Pod
metadata: {name: together, namespace: pod}
spec:
  containers:
  - name: app
    image: registry.example.org/app:1
    resources:
      limits: {cpu: 1500m}
  initContainers:
  - name: proxy
    image: a
    restartPolicy: Always
    resources:
      limits: {cpu: '1'}
---
apiVersion: v1
kind: Pod
metadata: {name: nothing, namespace: pod}
spec:
  containers:
  - {name: app, image: 'registry.example.org/app:1'}
---
apiVersion: v1
kind: Pod
metadata: {name: defaults, namespace: two}
spec:
  containers:
  - {name: app, image: 'registry.example.org/app:1'}
