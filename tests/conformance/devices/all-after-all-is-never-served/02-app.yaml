apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: gpus}
spec:
  devices:
    requests:
    - name: gpus
      firstAvailable:
      - name: all-huge
        deviceClassName: gpu
        allocationMode: All
        selectors: [{cel: {expression: 'device.attributes["gpu.example.org"].model == "huge"'}}]
      - {name: all, deviceClassName: gpu, allocationMode: All}
---
apiVersion: v1
kind: Pod
metadata: {name: trainer}
spec:
  resourceClaims: [{name: gpus, resourceClaimName: gpus}]
  containers:
  - {name: main, image: app}
