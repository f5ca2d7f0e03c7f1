apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: static}
spec: {storageClassName: local, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: static}
spec:
  containers:
  - name: main
    image: registry.example.org/app:1.0
    resources: {requests: {cpu: 100m}}
    volumeMounts:
    - {name: v0, mountPath: /v0}
    - {name: v1, mountPath: /v1}
  volumes:
  - {name: v0, persistentVolumeClaim: {claimName: static}}
  - {name: v1, persistentVolumeClaim: {claimName: static}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: provisioned}
spec: {storageClassName: disk, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: provisioned}
spec:
  containers:
  - name: main
    image: registry.example.org/app:1.0
    resources: {requests: {cpu: 100m}}
    volumeMounts:
    - {name: v0, mountPath: /v0}
    - {name: v1, mountPath: /v1}
  volumes:
  - {name: v0, persistentVolumeClaim: {claimName: provisioned}}
  - {name: v1, persistentVolumeClaim: {claimName: provisioned}}
