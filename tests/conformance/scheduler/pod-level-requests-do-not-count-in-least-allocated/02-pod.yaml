apiVersion: v1
kind: Pod
metadata: {name: app}
spec:
  resources: {requests: {cpu: 2500m, memory: 2Gi}}
  containers:
  - {name: main, image: app, resources: {requests: {cpu: 100m, memory: 2Gi}}}
