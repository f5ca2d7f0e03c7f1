# Policies on a kind with two versions, and a custom resource as a parameter.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: limits.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Limit, plural: limits}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              max: {type: integer, default: 3}
  - name: v2
    served: true
    storage: false
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              max: {type: integer, default: 3}
---
apiVersion: example.org/v1
kind: Limit
metadata: {name: cap}
spec: {}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: equivalent}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [example.org]
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [limits]
    objectSelector:
      matchLabels: {for: equivalent}
  validations:
  - {expression: 'false', messageExpression: '''%s''.format([[object.apiVersion, request.kind.version, request.requestKind.version]])'}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: equivalent}
spec:
  policyName: equivalent
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: exact}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [example.org]
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [limits]
    objectSelector:
      matchLabels: {for: exact}
    matchPolicy: Exact
  validations:
  - {expression: 'false', messageExpression: '''%s''.format([[object.apiVersion, request.kind.version, request.requestKind.version]])'}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: exact}
spec:
  policyName: exact
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: capped}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: ['']
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [configmaps]
    objectSelector:
      matchLabels: {for: capped}
  paramKind: {apiVersion: example.org/v2, kind: Limit}
  validations:
  - {expression: int(object.data.a) > params.spec.max, messageExpression: string(params.apiVersion)}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: capped}
spec:
  policyName: capped
  validationActions: [Deny]
  paramRef: {name: cap, parameterNotFoundAction: Deny}
---
apiVersion: example.org/v2
kind: Limit
metadata:
  name: a
  labels: {for: equivalent}
spec: {}
---
apiVersion: example.org/v2
kind: Limit
metadata:
  name: b
  labels: {for: exact}
spec: {}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: capped
  labels: {for: capped}
data: {a: '1'}
