apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: small}
spec:
  devices:
    requests:
    - {name: gpus, exactly: {deviceClassName: gpu, allocationMode: All}}
    constraints: [{matchAttribute: gpu.example.org/model}]
---
apiVersion: v1
kind: Pod
metadata: {name: small}
spec:
  resourceClaims: [{name: gpus, resourceClaimName: small}]
  containers:
  - name: main
    image: registry.example.org/app:1.0
    resources: {requests: {cpu: 100m}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: large}
spec:
  devices:
    requests:
    - {name: gpus, exactly: {deviceClassName: gpu, allocationMode: All}}
    constraints: [{matchAttribute: gpu.example.org/model}]
---
apiVersion: v1
kind: Pod
metadata: {name: large}
spec:
  priorityClassName: high
  resourceClaims: [{name: gpus, resourceClaimName: large}]
  containers:
  - name: main
    image: registry.example.org/app:1.0
    resources: {requests: {cpu: 4}}
