# Creates the resource with $labels, and reports $status as the operator would.
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: StepTemplate
metadata:
  name: create
spec:
  try:
    - create:
        resource:
          apiVersion: ($apiVersion)
          kind: ($kind)
          metadata:
            name: pi
            labels: ($labels)
    - patch:
        subresource: status
        resource:
          apiVersion: ($apiVersion)
          kind: ($kind)
          metadata:
            name: pi
          status: ($status)
