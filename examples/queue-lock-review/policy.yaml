apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: queue-lock
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [spark.apache.org]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources: [sparkapplications, sparkclusters]
  variables:
    - name: state
      expression: oldObject.?status.?currentState.?currentStateSummary.orValue('')
  validations:
    - expression: >-
        object.metadata.?labels[?'kueue.x-k8s.io/queue-name'] ==
        oldObject.metadata.?labels[?'kueue.x-k8s.io/queue-name'] ||
        variables.state in [
          '',
          'Submitted',
          'Suspended',
          'ScheduledToRestart'
        ]
      reason: Forbidden
      message: the queue is locked
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: queue-lock
spec:
  policyName: queue-lock
  validationActions: [Deny]
