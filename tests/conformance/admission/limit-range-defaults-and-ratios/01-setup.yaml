apiVersion: v1
kind: Node
metadata:
  name: node-1
  labels: {kubernetes.io/hostname: node-1}
status:
  allocatable: {cpu: '16', memory: 64Gi, pods: '110', example.org/gpu: '4'}
  capacity: {cpu: '16', memory: 64Gi, pods: '110', example.org/gpu: '4'}
---
apiVersion: v1
kind: Namespace
metadata: {name: max}
---
apiVersion: v1
kind: Namespace
metadata: {name: ratio}
---
apiVersion: v1
kind: Namespace
metadata: {name: pod}
---
apiVersion: v1
kind: Namespace
metadata: {name: two}
---
apiVersion: v1
kind: LimitRange
metadata: {name: sizes, namespace: max}
spec:
  limits:
  - type: Container
    max: {cpu: '10'}
---
apiVersion: v1
kind: LimitRange
metadata: {name: sizes, namespace: ratio}
spec:
  limits:
  - type: Container
    default: {cpu: '1'}
    min: {memory: 64Mi}
    maxLimitRequestRatio: {cpu: '3'}
---
apiVersion: v1
kind: LimitRange
metadata: {name: sizes, namespace: pod}
spec:
  limits:
  - type: Pod
    max: {cpu: '2'}
    min: {cpu: 200m}
---
apiVersion: v1
kind: LimitRange
metadata: {name: a, namespace: two}
spec:
  limits:
  - type: Container
    default: {cpu: 200m}
---
apiVersion: v1
kind: LimitRange
metadata: {name: b, namespace: two}
spec:
  limits:
  - type: Container
    min: {memory: 1Gi}
