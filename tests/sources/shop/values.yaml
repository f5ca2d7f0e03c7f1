web:
  replicaCount: 1
  resources:
    requests:
      cpu: 500m
      memory: 64Mi
  tolerations: []
worker:
  enabled: false
  cpu: 500m
migrate:
  cpu: 100m
