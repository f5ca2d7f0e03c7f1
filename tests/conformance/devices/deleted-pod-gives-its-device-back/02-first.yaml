apiVersion: v1
kind: Pod
metadata:
  name: first
spec:
  containers:
    - name: main
      image: registry.example.org/app:1.0
  resourceClaims:
    - name: gpu
      resourceClaimTemplateName: one
---
apiVersion: v1
kind: Pod
metadata:
  name: user
spec:
  containers:
    - name: main
      image: registry.example.org/app:1.0
  resourceClaims:
    - name: gpu
      resourceClaimName: shared
