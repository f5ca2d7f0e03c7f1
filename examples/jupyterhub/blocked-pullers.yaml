# Values with a fault: image pullers cannot start on nodes that placeholders fill.
scheduling:
  podPriority:
    enabled: true
    userPlaceholderPriority: -10
    imagePullerPriority: -10
  userPlaceholder:
    replicas: 8
