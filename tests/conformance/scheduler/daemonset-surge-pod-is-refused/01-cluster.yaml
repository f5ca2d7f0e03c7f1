apiVersion: v1
kind: LimitRange
metadata:
  name: limits
  namespace: default
spec:
  limits:
    - type: Pod
      min:
        cpu: 250m
---
apiVersion: v1
kind: Node
metadata:
  name: node3
  labels:
    kubernetes.io/hostname: node3
    topology.kubernetes.io/zone: b
status:
  allocatable:
    cpu: "4"
    memory: 6Gi
    pods: "30"
  capacity:
    cpu: "8"
    memory: 6Gi
    pods: "30"
