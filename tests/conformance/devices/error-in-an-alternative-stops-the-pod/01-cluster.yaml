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
apiVersion: v1
kind: Node
metadata:
  name: mixed
  labels: {kubernetes.io/hostname: mixed, topology.kubernetes.io/zone: a}
status:
  allocatable: {cpu: "8", memory: 8Gi, pods: "110"}
