apiVersion: v1
kind: Node
metadata:
  name: node-1
  labels: {kubernetes.io/hostname: node-1}
status:
  allocatable: {cpu: '16', memory: 64Gi, pods: '110', example.org/gpu: '4'}
  capacity: {cpu: '16', memory: 64Gi, pods: '110', example.org/gpu: '4'}
---
apiVersion: batch/v1
kind: Job
metadata: {name: jjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjj}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - {name: app, image: 'registry.example.org/app:1'}
---
apiVersion: batch/v1
kind: Job
metadata: {name: jjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjj}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - {name: app, image: 'registry.example.org/app:1'}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: ccccccccccccccccccccccccccccccccccccccccccccccccccccc}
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
apiVersion: batch/v1
kind: CronJob
metadata: {name: cccccccccccccccccccccccccccccccccccccccccccccccccccc}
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
apiVersion: apps/v1
kind: Deployment
metadata: {name: ddddddddddddddddddddddddddddddddddddddddddddddddddddddddddddddddddddd}
spec:
  selector:
    matchLabels: {app: dddddddddddddddddddd}
  template:
    metadata:
      labels: {app: dddddddddddddddddddd}
    spec:
      containers:
      - {name: app, image: 'registry.example.org/app:1'}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db.v2}
spec:
  selector:
    matchLabels: {app: db.v2}
  template:
    metadata:
      labels: {app: db.v2}
    spec:
      containers:
      - {name: app, image: 'registry.example.org/app:1'}
---
apiVersion: batch/v1
kind: Job
metadata: {name: iiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiii}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - {name: app, image: 'registry.example.org/app:1'}
  completionMode: Indexed
  completions: 2
---
apiVersion: batch/v1
kind: Job
metadata: {name: kkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkk}
spec:
  selector:
    matchLabels: {app: k}
  template:
    metadata:
      labels: {app: k}
    spec:
      containers:
      - {name: app, image: 'registry.example.org/app:1'}
      restartPolicy: Never
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: words}
spec:
  schedule: 0 25 * * *
  suspend: true
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
          - {name: app, image: 'registry.example.org/app:1'}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: zone}
spec:
  schedule: CRON_TZ=UTC 0 3 * * *
  suspend: true
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
          - {name: app, image: 'registry.example.org/app:1'}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: macro}
spec:
  schedule: '@sometimes'
  suspend: true
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
          - {name: app, image: 'registry.example.org/app:1'}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: sunday}
spec:
  schedule: 0 0 * * 7
  suspend: true
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
          - {name: app, image: 'registry.example.org/app:1'}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: mars}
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
  timeZone: Mars/Olympus
---
apiVersion: v1
kind: Pod
metadata: {name: no-key}
spec:
  containers:
  - {name: app, image: 'registry.example.org/app:1'}
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - labelSelector:
          matchLabels: {a: b}
        topologyKey: ''
---
apiVersion: v1
kind: Pod
metadata: {name: exists}
spec:
  containers:
  - {name: app, image: 'registry.example.org/app:1'}
  tolerations:
  - {key: gpu, operator: Exists, value: 'true'}
---
apiVersion: v1
kind: Pod
metadata: {name: escalation}
spec:
  containers:
  - name: app
    image: registry.example.org/app:1
    securityContext:
      privileged: true
      allowPrivilegeEscalation: false
      capabilities:
        drop: [ALL]
---
apiVersion: v1
kind: Pod
metadata: {name: two-handlers}
spec:
  containers:
  - name: app
    image: registry.example.org/app:1
    livenessProbe:
      exec:
        command: [a]
      httpGet: {port: 80}
---
apiVersion: v1
kind: Pod
metadata: {name: value-and-source}
spec:
  containers:
  - name: app
    image: registry.example.org/app:1
    env:
    - name: A
      value: a
      valueFrom:
        fieldRef: {fieldPath: metadata.name}
---
apiVersion: v1
kind: Pod
metadata: {name: image-volume}
spec:
  containers:
  - name: app
    image: registry.example.org/app:1
    volumeMounts:
    - {name: a, mountPath: /a}
  volumes:
  - name: a
    image: {reference: 'data:1'}
---
apiVersion: v1
kind: Pod
metadata: {name: twice}
spec:
  containers:
  - {name: app, image: 'registry.example.org/app:1'}
  initContainers:
  - {name: app, image: a}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: recreate}
spec:
  selector:
    matchLabels: {app: recreate}
  template:
    metadata:
      labels: {app: recreate}
    spec:
      containers:
      - {name: app, image: 'registry.example.org/app:1'}
  strategy:
    type: Recreate
    rollingUpdate: {maxSurge: 1}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: frozen}
spec:
  selector:
    matchLabels: {app: frozen}
  template:
    metadata:
      labels: {app: frozen}
    spec:
      containers:
      - {name: app, image: 'registry.example.org/app:1'}
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 0}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: mixed}
spec:
  accessModes: [ReadWriteOncePod, ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: both}
spec:
  minAvailable: 1
  maxUnavailable: 10%
  selector:
    matchLabels: {a: b}
---
apiVersion: v1
kind: Secret
metadata: {name: pull}
type: kubernetes.io/dockerconfigjson
stringData: {config: '{}'}
---
apiVersion: v1
kind: Secret
metadata: {name: plain}
data: {a: not base64}
