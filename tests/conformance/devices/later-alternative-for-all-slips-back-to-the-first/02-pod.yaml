apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: gpus}
spec:
  devices:
    requests:
    - name: gpus
      firstAvailable:
      - name: two-large
        deviceClassName: gpu
        count: 2
        selectors: [{cel: {expression: 'device.attributes["gpu.example.org"].model == "large"'}}]
      - {name: all, deviceClassName: gpu, allocationMode: All}
---
apiVersion: v1
kind: Pod
metadata: {name: trainer}
spec:
  resourceClaims: [{name: gpus, resourceClaimName: gpus}]
  containers:
  - name: main
    image: registry.example.org/app:1.0
    resources: {requests: {cpu: 100m}}
