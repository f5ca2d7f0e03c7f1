# Values with neither fault: a user's servers share a home and a node, and pullers evict placeholders.
hub:
  allowNamedServers: true
  config:
    KubeSpawner:
      pod_affinity_required:
        - labelSelector:
            matchLabels:
              component: singleuser-server
          matchLabelKeys: [hub.jupyter.org/username]
          topologyKey: kubernetes.io/hostname
singleuser:
  storage:
    dynamic:
      pvcNameTemplate: claim-{username}
  profileList:
    - display_name: Small
    - display_name: Large
      kubespawner_override:
        mem_guarantee: 4G
scheduling:
  podPriority:
    enabled: true
  userPlaceholder:
    replicas: 8
