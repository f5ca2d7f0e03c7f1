apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata:
  name: typo
spec:
  selectors:
    - cel:
        expression: "device.drivr == 'x'"
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata:
  name: number
spec:
  selectors:
    - cel:
        expression: "1 + 1"
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata:
  name: neither
spec:
  devices:
    requests:
      - name: gpu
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
        firstAvailable:
          - name: a
            deviceClassName: gpu
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata:
  name: twice
spec:
  devices:
    requests:
      - name: gpu
        exactly:
          deviceClassName: gpu
      - name: gpu
        exactly:
          deviceClassName: gpu
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata:
  name: negative
spec:
  devices:
    requests:
      - name: gpu
        exactly:
          deviceClassName: gpu
          count: -1
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata:
  name: all-and-count
spec:
  devices:
    requests:
      - name: gpu
        exactly:
          deviceClassName: gpu
          allocationMode: All
          count: 2
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata:
  name: classless
spec:
  devices:
    requests:
      - name: gpu
        exactly: {}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata:
  name: no-domain
spec:
  devices:
    requests:
      - name: gpu
        exactly:
          deviceClassName: gpu
    constraints:
      - matchAttribute: numa
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata:
  name: no-request
spec:
  devices:
    requests:
      - name: gpu
        exactly:
          deviceClassName: gpu
    constraints:
      - requests:
          - tpu
        matchAttribute: gpu.example.org/numa
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata:
  name: no-attribute
spec:
  devices:
    requests:
      - name: gpu
        exactly:
          deviceClassName: gpu
    constraints:
      - {}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata:
  name: template
spec:
  spec:
    devices:
      requests:
        - name: gpu
          exactly:
            deviceClassName: gpu
            count: -1
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata:
  name: nowhere
spec:
  driver: gpu.example.org
  allNodes: null
  pool:
    name: nowhere
    generation: 1
    resourceSliceCount: 1
  devices:
    - name: a
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata:
  name: twice
spec:
  driver: gpu.example.org
  allNodes: true
  pool:
    name: twice
    generation: 1
    resourceSliceCount: 1
  devices:
    - name: a
    - name: a
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata:
  name: both
spec:
  driver: gpu.example.org
  allNodes: true
  nodeName: "n"
  pool:
    name: both
    generation: 1
    resourceSliceCount: 1
  devices:
    - name: a
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata:
  name: version
spec:
  driver: gpu.example.org
  allNodes: true
  pool:
    name: version
    generation: 1
    resourceSliceCount: 1
  devices:
    - name: a
      attributes:
        v:
          version: "1"
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata:
  name: uncounted
spec:
  driver: gpu.example.org
  allNodes: true
  pool:
    name: uncounted
    generation: 1
    resourceSliceCount: 0
  devices:
    - name: a
