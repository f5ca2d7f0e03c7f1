apiVersion: v1
kind: Node
metadata: {name: closed, labels: {kubernetes.io/hostname: closed}}
spec: {taints: [{key: team, effect: NoSchedule}]}
status: {allocatable: {cpu: "2", memory: 4Gi, pods: "10"}, capacity: {cpu: "2", memory: 4Gi, pods: "10"}}
