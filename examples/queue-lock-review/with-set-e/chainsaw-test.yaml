apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: locked-while-running
spec:
  scenarios:
    - {name: application, bindings: [{name: kind, value: SparkApplication}]}
    - {name: cluster, bindings: [{name: kind, value: SparkCluster}]}
  steps:
    - name: start it
      try:
        - create:
            resource:
              apiVersion: spark.apache.org/v1
              kind: ($kind)
              metadata:
                name: pi
                labels: {kueue.x-k8s.io/queue-name: batch}
        - patch:
            subresource: status
            resource:
              apiVersion: spark.apache.org/v1
              kind: ($kind)
              metadata:
                name: pi
              status: {currentState: {currentStateSummary: RunningHealthy}}
    - name: its queue cannot change
      try:
        - patch:
            resource:
              apiVersion: spark.apache.org/v1
              kind: ($kind)
              metadata:
                name: pi
                labels: {kueue.x-k8s.io/queue-name: urgent}
            expect:
              - check:
                  (contains($error, 'the queue is locked')): true
    - name: anything else can
      try:
        - patch:
            resource:
              apiVersion: spark.apache.org/v1
              kind: ($kind)
              metadata:
                name: pi
                annotations: {note: edited}
---
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: free-until-it-starts
spec:
  timeouts:
    exec: 1m
  steps:
    - name: move it and move it back, with no status
      try:
        - create:
            resource:
              apiVersion: spark.apache.org/v1
              kind: SparkApplication
              metadata:
                name: pi
                labels: {kueue.x-k8s.io/queue-name: batch}
        - script:
            content: |
              set -e
              kubectl -n $NAMESPACE label --overwrite sparkapplication pi kueue.x-k8s.io/queue-name=urgent
              kubectl -n $NAMESPACE label --overwrite sparkapplication pi kueue.x-k8s.io/queue-name=batch
    - name: move it and move it back, while suspended
      try:
        - patch:
            subresource: status
            resource:
              apiVersion: spark.apache.org/v1
              kind: SparkApplication
              metadata:
                name: pi
              status: {currentState: {currentStateSummary: Suspended}}
        - script:
            content: |
              set -e
              kubectl -n $NAMESPACE label --overwrite sparkapplication pi kueue.x-k8s.io/queue-name=urgent
              kubectl -n $NAMESPACE label --overwrite sparkapplication pi kueue.x-k8s.io/queue-name=batch
