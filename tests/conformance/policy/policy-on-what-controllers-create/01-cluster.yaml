apiVersion: v1
kind: Node
metadata:
  name: node-1
  labels: {kubernetes.io/hostname: node-1}
status:
  capacity: {cpu: '8', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '8', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: pods}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: ['']
      apiVersions: [v1]
      operations: [CREATE]
      resources: [pods]
  validations:
  - {expression: object.metadata.labels.app != 'owned', reason: Forbidden, messageExpression: '''owned by a %s, prefix
      %s''.format([object.metadata.ownerReferences[0].kind, has(object.metadata.generateName)])'}
  - {expression: object.metadata.labels.app != 'annotated' || object.metadata.annotations.team != ''}
  - {expression: object.metadata.labels.app != 'second' || !object.metadata.name.endsWith('-1'), message: only the first
      ordinal may run}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: pods}
spec:
  policyName: pods
  validationActions: [Deny]
