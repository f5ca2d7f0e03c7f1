apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata:
  name: greater
spec:
  devices:
    requests:
      - name: gpu
        exactly:
          deviceClassName: gpu
          selectors:
            - cel:
                expression: "device.capacity[\"gpu.example.org\"].memory.isGreaterThan(quantity(\"40Gi\"))"
---
apiVersion: v1
kind: Pod
metadata:
  name: greater
spec:
  containers:
    - name: main
      image: registry.example.org/app:1.0
  resourceClaims:
    - name: gpu
      resourceClaimName: greater
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata:
  name: both
spec:
  devices:
    requests:
      - name: gpu
        exactly:
          deviceClassName: gpu
          selectors:
            - cel:
                expression: "device.attributes[\"gpu.example.org\"].product == \"t4\""
            - cel:
                expression: "device.capacity[\"gpu.example.org\"].memory.compareTo(quantity(\"20Gi\")) >= 0"
---
apiVersion: v1
kind: Pod
metadata:
  name: both
spec:
  containers:
    - name: main
      image: registry.example.org/app:1.0
  resourceClaims:
    - name: gpu
      resourceClaimName: both
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata:
  name: equal
spec:
  devices:
    requests:
      - name: gpu
        exactly:
          deviceClassName: gpu
          selectors:
            - cel:
                expression: "device.capacity[\"gpu.example.org\"].memory.compareTo(quantity(\"40Gi\")) >= 0"
---
apiVersion: v1
kind: Pod
metadata:
  name: equal
spec:
  containers:
    - name: main
      image: registry.example.org/app:1.0
  resourceClaims:
    - name: gpu
      resourceClaimName: equal
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata:
  name: other-domain
spec:
  devices:
    requests:
      - name: gpu
        exactly:
          deviceClassName: gpu
          selectors:
            - cel:
                expression: "has(device.attributes[\"other.example.org\"].product)"
---
apiVersion: v1
kind: Pod
metadata:
  name: other-domain
spec:
  containers:
    - name: main
      image: registry.example.org/app:1.0
  resourceClaims:
    - name: gpu
      resourceClaimName: other-domain
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata:
  name: domain-test
spec:
  devices:
    requests:
      - name: gpu
        exactly:
          deviceClassName: gpu
          selectors:
            - cel:
                expression: "\"other.example.org\" in device.attributes"
---
apiVersion: v1
kind: Pod
metadata:
  name: domain-test
spec:
  containers:
    - name: main
      image: registry.example.org/app:1.0
  resourceClaims:
    - name: gpu
      resourceClaimName: domain-test
