apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ include "queue-lock.name" . }}
  labels:
    {{- include "queue-lock.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [spark.apache.org]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources:
          - sparkapplications
          - sparkclusters
  variables:
    # The stored state decides, not the request's: a client cannot unlock a resource by sending another status.
    - name: state
      expression: oldObject.?status.?currentState.?currentStateSummary.orValue('')
    - name: oldQueue
      expression: oldObject.metadata.?labels[?'kueue.x-k8s.io/queue-name'].orValue('')
    - name: newQueue
      expression: object.metadata.?labels[?'kueue.x-k8s.io/queue-name'].orValue('')
  validations:
    # An allow-list, so that a state which a later operator adds is locked.
    - expression: >-
        variables.oldQueue == variables.newQueue ||
        variables.state in [
          '',
          'Submitted',
          'Suspended',
          'ScheduledToRestart'
        ]
      reason: Forbidden
      message: the label kueue.x-k8s.io/queue-name is locked, because the resource's state says it started
      messageExpression: >-
        'the label kueue.x-k8s.io/queue-name is locked, because the state of this ' +
        request.kind.kind + ' is ' + string(variables.state)
