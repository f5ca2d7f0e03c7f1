apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector:
    matchLabels: {app: owned}
  template:
    metadata:
      labels: {app: owned}
    spec:
      containers:
      - {name: main, image: 'example.org/app:1'}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  selector:
    matchLabels: {app: owned}
  template:
    metadata:
      labels: {app: owned}
    spec:
      containers:
      - {name: main, image: 'example.org/app:1'}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector:
    matchLabels: {app: owned}
  template:
    metadata:
      labels: {app: owned}
    spec:
      containers:
      - {name: main, image: 'example.org/app:1'}
---
apiVersion: batch/v1
kind: Job
metadata: {name: once}
spec:
  template:
    metadata:
      labels: {app: owned}
    spec:
      containers:
      - {name: main, image: 'example.org/app:1'}
      restartPolicy: Never
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: plain}
spec:
  selector:
    matchLabels: {app: annotated}
  template:
    metadata:
      labels: {app: annotated}
    spec:
      containers:
      - {name: main, image: 'example.org/app:1'}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: pair}
spec:
  selector:
    matchLabels: {app: second}
  template:
    metadata:
      labels: {app: second}
    spec:
      containers:
      - {name: main, image: 'example.org/app:1'}
  replicas: 2
---
apiVersion: v1
kind: Pod
metadata:
  name: bare
  labels: {app: annotated}
spec:
  containers:
  - {name: main, image: 'example.org/app:1'}
