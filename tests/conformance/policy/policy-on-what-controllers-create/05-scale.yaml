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
      - {name: main, image: 'example.org/app:1'}
  replicas: 2
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: freed}
spec:
  selector:
    matchLabels: {app: freed}
  template:
    metadata:
      labels: {app: freed}
    spec:
      containers:
      - {name: main, image: 'example.org/app:1'}
  replicas: 2
