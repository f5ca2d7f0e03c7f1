apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata:
  name: text
spec:
  devices:
    requests:
      - name: gpu
        exactly:
          deviceClassName: gpu
          selectors:
            - cel:
                expression: "device.attributes[\"gpu.example.org\"].product"
---
apiVersion: v1
kind: Pod
metadata:
  name: text
spec:
  containers:
    - name: main
      image: registry.example.org/app:1.0
  resourceClaims:
    - name: gpu
      resourceClaimName: text
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata:
  name: many
spec:
  devices:
    requests:
      - name: gpu
        exactly:
          deviceClassName: gpu
          count: 33
---
apiVersion: v1
kind: Pod
metadata:
  name: many
spec:
  containers:
    - name: main
      image: registry.example.org/app:1.0
  resourceClaims:
    - name: gpu
      resourceClaimName: many
---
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
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata:
  name: one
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
  name: one
spec:
  containers:
    - name: main
      image: registry.example.org/app:1.0
  resourceClaims:
    - name: gpu
      resourceClaimName: one
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata:
  name: empty
spec:
  devices: {}
---
apiVersion: v1
kind: Pod
metadata:
  name: empty
spec:
  containers:
    - name: main
      image: registry.example.org/app:1.0
  resourceClaims:
    - name: gpu
      resourceClaimName: empty
