apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: high}
value: 1000
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: gpu}
spec: {}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: mixed}
spec:
  driver: gpu.example.org
  nodeName: mixed
  pool: {name: mixed, generation: 1, resourceSliceCount: 1}
  devices:
  - {name: gpu-0, attributes: {model: {string: large}}}
  - {name: gpu-1, attributes: {model: {string: small}}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: uniform}
spec:
  driver: gpu.example.org
  nodeName: uniform
  pool: {name: uniform, generation: 1, resourceSliceCount: 1}
  devices:
  - {name: gpu-0, attributes: {model: {string: large}}}
  - {name: gpu-1, attributes: {model: {string: large}}}
---
apiVersion: v1
kind: Node
metadata:
  name: mixed
  labels: {kubernetes.io/hostname: mixed, topology.kubernetes.io/zone: a}
status:
  allocatable: {cpu: "8", memory: 8Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: uniform
  labels: {kubernetes.io/hostname: uniform, topology.kubernetes.io/zone: a}
status:
  allocatable: {cpu: "2", memory: 8Gi, pods: "110"}
---
apiVersion: v1
kind: Pod
metadata: {name: filler}
spec:
  nodeName: mixed
  containers:
  - name: main
    image: registry.example.org/app:1.0
    resources: {requests: {cpu: 6}}
