apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: dae4
  namespace: default
spec:
  selector:
    matchLabels:
      app: dae4
  updateStrategy:
    rollingUpdate:
      maxSurge: "50%"
      maxUnavailable: 0
  template:
    metadata:
      labels:
        app: dae4
        tier: cache
        revision: "2"
    spec:
      containers:
        - name: main
          image: app:1
          resources:
            requests:
              cpu: 100m
