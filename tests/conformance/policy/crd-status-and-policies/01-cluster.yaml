apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: runs.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Run, plural: runs}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        x-kubernetes-validations:
        - {rule: '!has(oldSelf.status) || oldSelf.status.phase != ''Done'' || self.spec == oldSelf.spec', message: a finished
            run is frozen}
        properties:
          spec:
            type: object
            properties:
              size: {type: integer, default: 1}
          status:
            type: object
            properties:
              phase:
                type: string
                enum: [Running, Done]
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: notes.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Note, plural: notes}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        x-kubernetes-validations:
        - {rule: '!has(oldSelf.status) || oldSelf.status.phase != ''Done'' || self.spec == oldSelf.spec', message: a finished
            run is frozen}
        properties:
          spec:
            type: object
            properties:
              size: {type: integer, default: 1}
          status:
            type: object
            properties:
              phase:
                type: string
                enum: [Running, Done]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: fresh}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [example.org]
      apiVersions: [v1]
      operations: [CREATE]
      resources: ['*']
  validations:
  - {expression: '!has(object.status)', message: a new resource has no status}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: fresh}
spec:
  policyName: fresh
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: growth}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [example.org]
      apiVersions: [v1]
      operations: [UPDATE]
      resources: ['*']
  validations:
  - {expression: object.spec.size < 5, messageExpression: '''%s to %s, generation %d to %d''.format([oldObject.?status.phase.orValue(''none''),
      object.?status.phase.orValue(''none''), oldObject.metadata.generation, object.metadata.generation])'}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: growth}
spec:
  policyName: growth
  validationActions: [Deny]
