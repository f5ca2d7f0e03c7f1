apiVersion: v1
kind: Pod
metadata:
  name: second
spec:
  containers:
    - name: main
      image: registry.example.org/app:1.0
  resourceClaims:
    - name: gpu
      resourceClaimTemplateName: one
