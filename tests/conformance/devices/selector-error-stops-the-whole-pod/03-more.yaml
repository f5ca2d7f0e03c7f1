apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata:
  name: pinned
spec:
  devices:
    requests:
      - name: gpu
        exactly:
          deviceClassName: gpu
          selectors:
            - cel:
                expression: "device.attributes[\"gpu.example.org\"].product == \"a100\""
---
apiVersion: v1
kind: Pod
metadata:
  name: pinned
spec:
  containers:
    - name: main
      image: registry.example.org/app:1.0
  resourceClaims:
    - name: gpu
      resourceClaimName: pinned
  nodeSelector:
    kubernetes.io/hostname: node-1
