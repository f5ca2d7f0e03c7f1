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
metadata: {name: short}
---
apiVersion: v1
kind: Namespace
metadata: {name: gpu}
---
apiVersion: v1
kind: Namespace
metadata: {name: deadline}
---
apiVersion: v1
kind: Namespace
metadata: {name: ports}
---
apiVersion: v1
kind: Namespace
metadata: {name: whole}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: compute, namespace: short}
spec:
  hard: {cpu: '20', memory: 2Gi}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: compute, namespace: gpu}
spec:
  hard: {requests.example.org/gpu: '1', requests.ephemeral-storage: 1Gi}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: compute, namespace: deadline}
spec:
  hard: {pods: '0'}
  scopes: [Terminating]
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: compute, namespace: ports}
spec:
  hard: {services.nodeports: '1', configmaps: '1'}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: compute, namespace: whole}
spec:
  hard: {limits.cpu: '2'}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: compute, namespace: default}
spec:
  hard: {services: '1'}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: wrong, namespace: default}
spec:
  hard: {cpu: '1'}
  scopes: [BestEffort]
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: bare, namespace: default}
spec:
  hard: {gpu: '1'}
