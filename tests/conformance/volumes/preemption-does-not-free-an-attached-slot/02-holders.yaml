apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: disk-1}
spec: {storageClassName: disk, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: disk-holder}
spec:
  containers:
  - name: main
    image: registry.example.org/app:1.0
    resources: {requests: {cpu: 100m}}
    volumeMounts:
    - {name: v0, mountPath: /v0}
  volumes:
  - {name: v0, persistentVolumeClaim: {claimName: disk-1}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: share-1}
spec: {storageClassName: share, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: share-holder}
spec:
  containers:
  - name: main
    image: registry.example.org/app:1.0
    resources: {requests: {cpu: 100m}}
    volumeMounts:
    - {name: v0, mountPath: /v0}
  volumes:
  - {name: v0, persistentVolumeClaim: {claimName: share-1}}
