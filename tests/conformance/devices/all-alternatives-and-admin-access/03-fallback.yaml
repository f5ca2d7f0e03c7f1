apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata:
  name: fallback
spec:
  devices:
    requests:
      - name: gpu
        firstAvailable:
          - name: big
            deviceClassName: gpu
            selectors:
              - cel:
                  expression: "device.attributes[\"gpu.example.org\"].product == \"a100\""
          - name: small
            deviceClassName: gpu
            selectors:
              - cel:
                  expression: "device.attributes[\"gpu.example.org\"].product == \"l4\""
---
apiVersion: v1
kind: Pod
metadata:
  name: fallback
spec:
  containers:
    - name: main
      image: registry.example.org/app:1.0
  resourceClaims:
    - name: gpu
      resourceClaimName: fallback
