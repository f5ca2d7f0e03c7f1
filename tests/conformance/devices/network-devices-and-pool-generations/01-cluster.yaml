apiVersion: v1
kind: Node
metadata:
  name: node-1
  labels:
    kubernetes.io/hostname: node-1
    rack: a
status:
  allocatable:
    cpu: "4"
    memory: 8Gi
    pods: "110"
  capacity:
    cpu: "4"
    memory: 8Gi
    pods: "110"
---
apiVersion: v1
kind: Node
metadata:
  name: node-2
  labels:
    kubernetes.io/hostname: node-2
    rack: b
status:
  allocatable:
    cpu: "4"
    memory: 8Gi
    pods: "110"
  capacity:
    cpu: "4"
    memory: 8Gi
    pods: "110"
---
apiVersion: v1
kind: Node
metadata:
  name: node-3
  labels:
    kubernetes.io/hostname: node-3
status:
  allocatable:
    cpu: "4"
    memory: 8Gi
    pods: "110"
  capacity:
    cpu: "4"
    memory: 8Gi
    pods: "110"
spec:
  taints:
    - key: reserved
      effect: NoSchedule
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata:
  name: gpu
spec:
  selectors:
    - cel:
        expression: "device.driver == \"gpu.example.org\""
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata:
  name: nic
spec:
  selectors:
    - cel:
        expression: "device.driver == \"nic.example.org\""
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata:
  name: fabric
spec:
  driver: nic.example.org
  nodeSelector:
    nodeSelectorTerms:
      - matchExpressions:
          - key: rack
            operator: In
            values:
              - b
  pool:
    name: fabric
    generation: 1
    resourceSliceCount: 1
  devices:
    - name: a
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata:
  name: old
spec:
  driver: gpu.example.org
  nodeName: node-1
  pool:
    name: node-1
    generation: 1
    resourceSliceCount: 1
  devices:
    - name: a
    - name: b
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata:
  name: node-1
spec:
  driver: gpu.example.org
  nodeName: node-1
  pool:
    name: node-1
    generation: 2
    resourceSliceCount: 1
  devices:
    - name: c
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata:
  name: node-3
spec:
  driver: gpu.example.org
  nodeName: node-3
  pool:
    name: node-3
    generation: 1
    resourceSliceCount: 1
  devices:
    - name: a
    - name: b
