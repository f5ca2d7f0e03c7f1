apiVersion: v1
kind: Pod
metadata: {name: zero-again}
spec:
  containers:
  - {name: app, image: 'registry.example.org/app:1'}
  priority: 0
---
apiVersion: v1
kind: Pod
metadata: {name: same}
spec:
  containers:
  - {name: app, image: 'registry.example.org/app:1'}
  priority: 100
---
apiVersion: v1
kind: Pod
metadata: {name: pushy}
spec:
  containers:
  - {name: app, image: 'registry.example.org/app:1'}
  priorityClassName: polite
  preemptionPolicy: PreemptLowerPriority
