apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata:
  name: none-left
spec:
  devices:
    requests:
      - name: gpu
        exactly:
          deviceClassName: gpu
---
apiVersion: v1
kind: Pod
metadata:
  name: none-left
spec:
  containers:
    - name: main
      image: registry.example.org/app:1.0
  resourceClaims:
    - name: gpu
      resourceClaimName: none-left
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata:
  name: monitor
  namespace: ops
spec:
  devices:
    requests:
      - name: gpu
        exactly:
          deviceClassName: gpu
          selectors:
            - cel:
                expression: "device.attributes[\"gpu.example.org\"].product == \"l4\""
          adminAccess: true
---
apiVersion: v1
kind: Pod
metadata:
  name: monitor
  namespace: ops
spec:
  containers:
    - name: main
      image: registry.example.org/app:1.0
  resourceClaims:
    - name: gpu
      resourceClaimName: monitor
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata:
  name: nosy
spec:
  devices:
    requests:
      - name: gpu
        exactly:
          deviceClassName: gpu
          adminAccess: true
