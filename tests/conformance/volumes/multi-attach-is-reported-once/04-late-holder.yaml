apiVersion: v1
kind: Pod
metadata: {name: late-holder}
spec:
  nodeSelector: {kubernetes.io/hostname: a}
  containers: [{name: main, image: app, volumeMounts: [{name: data, mountPath: /data}]}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
