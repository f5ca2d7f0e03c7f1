apiVersion: v1
kind: Node
metadata:
  name: node-1
  labels: {kubernetes.io/hostname: node-1}
status:
  allocatable: {cpu: '16', memory: 64Gi, pods: '110', example.org/gpu: '4'}
  capacity: {cpu: '16', memory: 64Gi, pods: '110', example.org/gpu: '4'}
---
apiVersion: batch/v1beta1
kind: CronJob
metadata: {name: old}
spec:
  schedule: 0 3 * * *
  suspend: true
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
          - {name: app, image: 'registry.example.org/app:1'}
---
apiVersion: extensions/v1beta1
kind: Deployment
metadata: {name: older, namespace: default}
spec:
  selector:
    matchLabels: {app: older}
  template:
    metadata:
      labels: {app: older}
    spec:
      containers:
      - {name: app, image: 'registry.example.org/app:1'}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: w}
---
apiVersion: v1
kind: Pod
metadata: {name: Misspelt}
spec:
  containers:
  - name: app
    image: registry.example.org/app:1
    resource: {}
    Image: x
  nodeselector: {a: b}
  Tolerations: []
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: nested}
spec:
  selector:
    matchLabels: {app: nested}
  template:
    metadata:
      labels: {app: nested}
    spec:
      containers:
      - name: app
        image: registry.example.org/app:1
        ports:
        - {containerport: 80}
  replica: 2
---
apiVersion: v1
kind: Pod
metadata: {name: lost, namespace: staging}
spec:
  containers:
  - {name: app, image: 'registry.example.org/app:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: lost, namespace: staging}
spec:
  selector:
    matchLabels: {app: lost}
  template:
    metadata:
      labels: {app: lost}
    spec:
      containers:
      - {name: app, image: 'registry.example.org/app:1'}
---
apiVersion: v1
kind: Pod
metadata: {name: quantities}
spec:
  containers:
  - name: app
    image: registry.example.org/app:1
    resources:
      requests: {cpu: '.25', memory: 129e6}
      limits: {cpu: 1.5, memory: 1.5Gi}
---
apiVersion: v1
kind: Pod
metadata: {name: half-a-byte}
spec:
  containers:
  - name: app
    image: registry.example.org/app:1
    resources:
      requests: {memory: 256Mi}
      limits: {memory: 512m}
---
apiVersion: v1
kind: Pod
metadata: {name: canonical}
spec:
  containers:
  - name: app
    image: registry.example.org/app:1
    resources:
      requests: {cpu: 1.5}
      limits: {cpu: 1000m}
---
apiVersion: v1
kind: Pod
metadata: {name: nulls, labels: null}
spec:
  containers:
  - {name: app, image: 'registry.example.org/app:1', env: null, resources: null, args: null}
  nodeSelector: {a: null}
  affinity: null
---
apiVersion: v1
kind: Pod
metadata: {name: no-source}
spec:
  containers:
  - name: app
    image: registry.example.org/app:1
    volumeMounts:
    - {name: a, mountPath: /a}
  volumes:
  - {name: a}
