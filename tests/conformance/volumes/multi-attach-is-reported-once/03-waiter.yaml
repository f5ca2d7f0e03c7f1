apiVersion: v1
kind: Pod
metadata: {name: waiter}
spec:
  nodeSelector: {kubernetes.io/hostname: b}
  containers: [{name: main, image: app, volumeMounts: [{name: data, mountPath: /data}]}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
