apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: constraint}
spec:
  devices:
    requests:
    - name: gpus
      firstAvailable:
      - {name: all, deviceClassName: gpu, allocationMode: All}
      - {name: any, deviceClassName: gpu}
    constraints: [{matchAttribute: gpu.example.org/model}]
---
apiVersion: v1
kind: Pod
metadata: {name: constraint}
spec:
  resourceClaims: [{name: gpus, resourceClaimName: constraint}]
  containers:
  - name: main
    image: registry.example.org/app:1.0
    resources: {requests: {cpu: 100m}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: selector}
spec:
  devices:
    requests:
    - name: gpus
      firstAvailable:
      - {name: fast, deviceClassName: gpu, selectors: [{cel: {expression: 'device.attributes["gpu.example.org"].speed > 1'}}]}
      - {name: any, deviceClassName: gpu}
---
apiVersion: v1
kind: Pod
metadata: {name: selector}
spec:
  resourceClaims: [{name: gpus, resourceClaimName: selector}]
  containers:
  - name: main
    image: registry.example.org/app:1.0
    resources: {requests: {cpu: 100m}}
