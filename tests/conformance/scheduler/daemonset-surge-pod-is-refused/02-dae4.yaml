apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: dae4
  namespace: default
spec:
  selector:
    matchLabels:
      app: dae4
  template:
    metadata:
      labels:
        app: dae4
        tier: cache
        revision: "1"
    spec:
      containers:
        - name: main
          image: app:1
          resources:
            requests:
              cpu: "1"
              memory: 2Gi
