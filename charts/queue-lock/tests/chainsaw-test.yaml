apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: free-with-no-state
spec:
  description: Until a state is written, the label can be added, changed and removed.
  scenarios:
    - name: SparkApplication with no status
      bindings: [{name: kind, value: SparkApplication}, {name: status, value: null}]
    - name: SparkApplication with no currentState
      bindings: [{name: kind, value: SparkApplication}, {name: status, value: {}}]
    - name: SparkApplication with no summary
      bindings: [{name: kind, value: SparkApplication}, {name: status, value: {currentState: {message: waiting}}}]
    - name: SparkCluster with no status
      bindings: [{name: kind, value: SparkCluster}, {name: status, value: null}]
  bindings:
    - {name: apiVersion, value: spark.apache.org/v1}
  steps:
    - name: create it with no labels
      use:
        template: steps/create.yaml
        with:
          bindings: [{name: labels, value: {}}]
    - name: add the label
      use:
        template: steps/move.yaml
        with:
          bindings: [{name: queue, value: batch}]
    - name: change it
      use:
        template: steps/move.yaml
        with:
          bindings: [{name: queue, value: urgent}]
    - name: remove it
      use:
        template: steps/move.yaml
        with:
          bindings: [{name: queue, value: null}]
---
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: free-before-it-starts
spec:
  description: In each state of the allow-list, the label can be added, changed and removed.
  scenarios:
    - name: SparkApplication Submitted
      bindings: [{name: kind, value: SparkApplication}, {name: state, value: Submitted}]
    - name: SparkApplication Suspended
      bindings: [{name: kind, value: SparkApplication}, {name: state, value: Suspended}]
    - name: SparkApplication ScheduledToRestart
      bindings: [{name: kind, value: SparkApplication}, {name: state, value: ScheduledToRestart}]
    - name: SparkCluster Submitted
      bindings: [{name: kind, value: SparkCluster}, {name: state, value: Submitted}]
    - name: SparkCluster Suspended
      bindings: [{name: kind, value: SparkCluster}, {name: state, value: Suspended}]
  bindings:
    - {name: apiVersion, value: spark.apache.org/v1}
    - {name: status, value: {currentState: {currentStateSummary: ($state)}}}
  steps:
    - name: create it with no labels
      use:
        template: steps/create.yaml
        with:
          bindings: [{name: labels, value: {}}]
    - name: add the label
      use:
        template: steps/move.yaml
        with:
          bindings: [{name: queue, value: batch}]
    - name: change it
      use:
        template: steps/move.yaml
        with:
          bindings: [{name: queue, value: urgent}]
    - name: remove it
      use:
        template: steps/move.yaml
        with:
          bindings: [{name: queue, value: null}]
---
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: locked-in-its-queue
spec:
  description: In any other state the label can be neither changed nor removed, and the rest can still be edited.
  scenarios:
    - name: SparkApplication DriverRequested
      bindings: [{name: kind, value: SparkApplication}, {name: state, value: DriverRequested}]
    - name: SparkApplication RunningHealthy
      bindings: [{name: kind, value: SparkApplication}, {name: state, value: RunningHealthy}]
    - name: SparkApplication Succeeded
      bindings: [{name: kind, value: SparkApplication}, {name: state, value: Succeeded}]
    - name: SparkApplication AStateOfTheFuture
      bindings: [{name: kind, value: SparkApplication}, {name: state, value: AStateOfTheFuture}]
    - name: SparkCluster RunningHealthy
      bindings: [{name: kind, value: SparkCluster}, {name: state, value: RunningHealthy}]
    - name: SparkCluster Failed
      bindings: [{name: kind, value: SparkCluster}, {name: state, value: Failed}]
  bindings:
    - {name: apiVersion, value: spark.apache.org/v1}
    - {name: status, value: {currentState: {currentStateSummary: ($state)}}}
  steps:
    - name: create it in a queue
      use:
        template: steps/create.yaml
        with:
          bindings: [{name: labels, value: {kueue.x-k8s.io/queue-name: batch}}]
    - name: change the label
      use:
        template: steps/refuse.yaml
        with:
          bindings: [{name: queue, value: urgent}]
    - name: remove it
      use:
        template: steps/refuse.yaml
        with:
          bindings: [{name: queue, value: null}]
    - name: write it again as it is
      use:
        template: steps/move.yaml
        with:
          bindings: [{name: queue, value: batch}]
    - name: change something else
      try:
        - patch:
            resource:
              apiVersion: ($apiVersion)
              kind: ($kind)
              metadata:
                name: pi
                annotations: {note: edited}
              spec: {suspend: true}
---
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: locked-out-of-queues
spec:
  description: A resource that started with no queue cannot join one, and the rest can still be edited.
  scenarios:
    - name: SparkApplication RunningHealthy
      bindings: [{name: kind, value: SparkApplication}, {name: state, value: RunningHealthy}]
    - name: SparkCluster RunningHealthy
      bindings: [{name: kind, value: SparkCluster}, {name: state, value: RunningHealthy}]
  bindings:
    - {name: apiVersion, value: spark.apache.org/v1}
    - {name: status, value: {currentState: {currentStateSummary: ($state)}}}
  steps:
    - name: create it with no labels
      use:
        template: steps/create.yaml
        with:
          bindings: [{name: labels, value: {}}]
    - name: add the label
      use:
        template: steps/refuse.yaml
        with:
          bindings: [{name: queue, value: batch}]
    - name: change something else
      try:
        - patch:
            resource:
              apiVersion: ($apiVersion)
              kind: ($kind)
              metadata:
                name: pi
                annotations: {note: edited}
              spec: {suspend: true}
---
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: suspending-unlocks
spec:
  description: A running resource is moved by suspending it, in an older API version too.
  bindings:
    - {name: apiVersion, value: spark.apache.org/v1beta1}
    - {name: kind, value: SparkApplication}
    - {name: state, value: RunningHealthy}
    - {name: status, value: {currentState: {currentStateSummary: ($state)}}}
  steps:
    - name: create it in a queue
      use:
        template: steps/create.yaml
        with:
          bindings: [{name: labels, value: {kueue.x-k8s.io/queue-name: batch}}]
    - name: change the label
      use:
        template: steps/refuse.yaml
        with:
          bindings: [{name: queue, value: urgent}]
    - name: the operator suspends it
      try:
        - patch:
            subresource: status
            resource:
              apiVersion: ($apiVersion)
              kind: ($kind)
              metadata:
                name: pi
              status: {currentState: {currentStateSummary: Suspended}}
    - name: change the label now
      use:
        template: steps/move.yaml
        with:
          bindings: [{name: queue, value: urgent}]
---
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: a-request-cannot-unlock-itself
spec:
  description: The state that is sent with the update is not the one that counts.
  bindings:
    - {name: apiVersion, value: spark.apache.org/v1}
    - {name: kind, value: SparkApplication}
    - {name: state, value: RunningHealthy}
    - {name: status, value: {currentState: {currentStateSummary: ($state)}}}
  steps:
    - name: create it in a queue
      use:
        template: steps/create.yaml
        with:
          bindings: [{name: labels, value: {kueue.x-k8s.io/queue-name: batch}}]
    - name: claim to be suspended
      try:
        - update:
            resource:
              apiVersion: ($apiVersion)
              kind: ($kind)
              metadata:
                name: pi
                labels: {kueue.x-k8s.io/queue-name: urgent}
              status: {currentState: {currentStateSummary: Suspended}}
            expect:
              - check:
                  (contains($error, 'is locked, because the state of this SparkApplication is RunningHealthy')): true
