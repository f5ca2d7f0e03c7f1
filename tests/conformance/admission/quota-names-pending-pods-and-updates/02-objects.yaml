apiVersion: v1
kind: Pod
metadata: {name: huge, namespace: short}
spec:
  containers:
  - name: app
    image: registry.example.org/app:1
    resources:
      requests: {cpu: '20', memory: 1500M}
---
apiVersion: v1
kind: Pod
metadata: {name: next, namespace: short}
spec:
  containers:
  - name: app
    image: registry.example.org/app:1
    resources:
      requests: {cpu: 100m, memory: 1Gi}
---
apiVersion: v1
kind: Pod
metadata: {name: silent, namespace: short}
spec:
  containers:
  - {name: app, image: 'registry.example.org/app:1'}
  initContainers:
  - {name: setup, image: a}
---
apiVersion: v1
kind: Pod
metadata: {name: none, namespace: gpu}
spec:
  containers:
  - {name: app, image: 'registry.example.org/app:1'}
---
apiVersion: v1
kind: Pod
metadata: {name: two, namespace: gpu}
spec:
  containers:
  - name: app
    image: registry.example.org/app:1
    resources:
      limits: {example.org/gpu: '2'}
---
apiVersion: batch/v1
kind: Job
metadata: {name: own-deadline, namespace: deadline}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - {name: app, image: 'registry.example.org/app:1'}
  activeDeadlineSeconds: 6000
---
apiVersion: batch/v1
kind: Job
metadata: {name: pod-deadline, namespace: deadline}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - {name: app, image: 'registry.example.org/app:1'}
      activeDeadlineSeconds: 6000
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: ports}
spec:
  type: NodePort
  ports:
  - {name: a, port: 80}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: ports}
---
apiVersion: v1
kind: Pod
metadata: {name: fits, namespace: whole}
spec:
  containers:
  - {name: app, image: 'registry.example.org/app:1'}
  resources:
    limits: {cpu: '2'}
---
apiVersion: v1
kind: Pod
metadata: {name: over, namespace: whole}
spec:
  containers:
  - {name: app, image: 'registry.example.org/app:1'}
  resources:
    limits: {cpu: '1'}
---
apiVersion: v1
kind: Service
metadata: {name: first}
spec:
  ports:
  - {port: 80}
