# Priorities for a hub whose chart does not make them: placeholder < puller < user.
#   kubectl apply -f priority-classes.yaml
# Then name each class as the priorityClassName of those pods; for users, c.KubeSpawner.priority_class_name.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: hub-placeholder
value: -10 # the cluster autoscaler adds no node for a pod below -10
preemptionPolicy: Never
description: Holds a seat until a puller or a user needs the room.
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: hub-image-puller
value: -5
description: Evicts placeholders to pull images, and never a user.
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: hub-user
value: 0 # as for pods with no class, so that a server evicts none of the cluster's other work
description: A user's server.
