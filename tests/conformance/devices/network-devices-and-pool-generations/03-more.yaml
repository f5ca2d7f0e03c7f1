apiVersion: v1
kind: Pod
metadata:
  name: follower
spec:
  containers:
    - name: main
      image: registry.example.org/app:1.0
  resourceClaims:
    - name: gpu
      resourceClaimName: nic
  nodeSelector:
    rack: a
