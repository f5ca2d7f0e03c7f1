# Values with a fault: users with long email addresses never get a server.
hub:
  allowNamedServers: true
singleuser:
  storage:
    dynamic:
      pvcNameTemplate: claim-{username}
  extraPodConfig:
    affinity:
      podAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchLabels:
                hub.jupyter.org/username: "{username}"
            topologyKey: kubernetes.io/hostname
