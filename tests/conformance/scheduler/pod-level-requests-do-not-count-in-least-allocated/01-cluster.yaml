apiVersion: v1
kind: Node
metadata: {name: much-cpu, labels: {kubernetes.io/hostname: much-cpu}}
status: {allocatable: {cpu: "16", memory: 4Gi, pods: "10"}, capacity: {cpu: "16", memory: 4Gi, pods: "10"}}
---
apiVersion: v1
kind: Node
metadata: {name: much-memory, labels: {kubernetes.io/hostname: much-memory}}
status: {allocatable: {cpu: "4", memory: 16Gi, pods: "10"}, capacity: {cpu: "4", memory: 16Gi, pods: "10"}}
