apiVersion: v1
kind: Service
metadata: {name: web, namespace: ports}
spec:
  type: NodePort
  ports:
  - {name: a, port: 80}
  - {name: b, port: 81}
