apiVersion: batch/v1
kind: Job
metadata:
  name: pretrain
  labels: {kueue.x-k8s.io/queue-name: vision}
spec:
  parallelism: 2
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: registry.example.org/pretrain:1.0
          resources:
            limits: {nvidia.com/gpu: 3}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: transcribe
  labels: {kueue.x-k8s.io/queue-name: speech}
spec:
  parallelism: 1
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: registry.example.org/transcribe:1.0
          resources:
            limits: {nvidia.com/gpu: 2}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: evaluate
  labels: {kueue.x-k8s.io/queue-name: vision}
spec:
  parallelism: 1
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: registry.example.org/evaluate:1.0
          resources:
            limits: {nvidia.com/gpu: 1}
