# Setting the queue label to $queue is denied by this policy, and for this reason.
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: StepTemplate
metadata:
  name: refuse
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
        expect:
          - check:
              (contains($error, 'is forbidden')): true
              (ends_with($error, join(' ', ['is locked, because the state of this', $kind, 'is', $state]))): true
