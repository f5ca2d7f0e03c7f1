# The queue label can be set to $queue; null removes it.
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: StepTemplate
metadata:
  name: move
spec:
  try:
    - patch:
        resource:
          apiVersion: ($apiVersion)
          kind: ($kind)
          metadata:
            name: pi
            labels:
              kueue.x-k8s.io/queue-name: ($queue)
    - assert:
        resource:
          apiVersion: ($apiVersion)
          kind: ($kind)
          metadata:
            name: pi
            (labels."kueue.x-k8s.io/queue-name"): ($queue)
