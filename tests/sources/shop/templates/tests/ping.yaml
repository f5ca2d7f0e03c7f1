apiVersion: v1
kind: Pod
metadata:
  name: ping
  annotations:
    helm.sh/hook: test
spec:
  containers:
    - {name: ping, image: ping:1}
