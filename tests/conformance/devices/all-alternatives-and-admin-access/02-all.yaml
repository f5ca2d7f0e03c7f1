apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata:
  name: all
spec:
  devices:
    requests:
      - name: gpu
        exactly:
          deviceClassName: gpu
          selectors:
            - cel:
                expression: "device.attributes[\"gpu.example.org\"].product == \"a100\""
          allocationMode: All
---
apiVersion: v1
kind: Pod
metadata:
  name: all
spec:
  containers:
    - name: main
      image: registry.example.org/app:1.0
  resourceClaims:
    - name: gpu
      resourceClaimName: all
