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
metadata: {name: same}
spec:
  containers:
  - name: app
    image: registry.example.org/app:1
    resources:
      limits: {cpu: 0.5}
    env:
    - {name: A, value: ''}
    volumeMounts:
    - {name: a, mountPath: /a}
  volumes:
  - name: a
    emptyDir: {}
  hostNetwork: false
---
apiVersion: batch/v1
kind: Job
metadata: {name: same}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - {name: app, image: 'registry.example.org/app:1'}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: same}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  selector:
    matchLabels: {app: db}
  template:
    metadata:
      labels: {app: db}
    spec:
      containers:
      - {name: app, image: 'registry.example.org/app:1'}
  volumeClaimTemplates: []
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: strategy}
spec:
  selector:
    matchLabels: {app: strategy}
  template:
    metadata:
      labels: {app: strategy}
    spec:
      containers:
      - {name: app, image: 'registry.example.org/app:1'}
  strategy: {type: Recreate}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: volume}
spec:
  selector:
    matchLabels: {app: volume}
  template:
    metadata:
      labels: {app: volume}
    spec:
      containers:
      - {name: app, image: 'registry.example.org/app:1'}
      volumes:
      - name: a
        hostPath: {path: /a}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: selector}
spec:
  selector:
    matchLabels: {app: selector}
  template:
    metadata:
      labels: {app: selector}
    spec:
      containers:
      - {name: app, image: 'registry.example.org/app:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: probe}
spec:
  selector:
    matchLabels: {app: probe}
  template:
    metadata:
      labels: {app: probe}
    spec:
      containers:
      - name: app
        image: registry.example.org/app:1
        livenessProbe:
          tcpSocket: {port: 80}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  ports:
  - {port: 80}
---
apiVersion: v1
kind: Service
metadata: {name: db}
spec:
  clusterIP: None
  ports:
  - {port: 80}
---
apiVersion: v1
kind: Pod
metadata: {name: tolerant}
spec:
  containers:
  - {name: app, image: 'registry.example.org/app:1'}
  tolerations:
  - {key: gpu, operator: Exists}
---
apiVersion: batch/v1
kind: Job
metadata: {name: wider}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - {name: app, image: 'registry.example.org/app:1'}
  completions: 4
  parallelism: 2
---
apiVersion: batch/v1
kind: Job
metadata: {name: held}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - {name: app, image: 'registry.example.org/app:1'}
      nodeSelector: {kubernetes.io/hostname: node-1}
  suspend: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: read}
roleRef: {kind: Role, name: b, apiGroup: rbac.authorization.k8s.io}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: fast}
provisioner: a.example.org
volumeBindingMode: WaitForFirstConsumer
