apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata:
  name: unguarded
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
  name: unguarded
spec:
  containers:
    - name: main
      image: registry.example.org/app:1.0
  resourceClaims:
    - name: gpu
      resourceClaimName: unguarded
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata:
  name: by-class
spec:
  devices:
    requests:
      - name: gpu
        exactly:
          deviceClassName: strict
---
apiVersion: v1
kind: Pod
metadata:
  name: by-class
spec:
  containers:
    - name: main
      image: registry.example.org/app:1.0
  resourceClaims:
    - name: gpu
      resourceClaimName: by-class
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata:
  name: guarded
spec:
  devices:
    requests:
      - name: gpu
        exactly:
          deviceClassName: gpu
          selectors:
            - cel:
                expression: "\"product\" in device.attributes[\"gpu.example.org\"] && device.attributes[\"gpu.example.org\"].product == \"a100\""
---
apiVersion: v1
kind: Pod
metadata:
  name: guarded
spec:
  containers:
    - name: main
      image: registry.example.org/app:1.0
  resourceClaims:
    - name: gpu
      resourceClaimName: guarded
