# What policies see, and how their failures are worded.
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: limits
  labels: {for: params}
data: {a: '1'}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: stricter
  labels: {for: params}
data: {a: '2'}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: request}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: ['']
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [configmaps]
    objectSelector:
      matchLabels: {for: request}
  validations:
  - {expression: 'false', messageExpression: '''%s''.format([[dyn(request.kind), dyn(request.resource), dyn(request.requestKind), request.name,
      request.namespace, request.operation, request.dryRun, has(request.subResource), request.options.kind]])'}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: request}
spec:
  policyName: request
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: namespace}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: ['']
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [configmaps]
    objectSelector:
      matchLabels: {for: namespace}
  validations:
  - {expression: 'false', messageExpression: '''%s''.format([[namespaceObject.metadata.labels, dyn(namespaceObject.spec), dyn(namespaceObject.status),
      has(namespaceObject.metadata.annotations)]])'}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: namespace}
spec:
  policyName: namespace
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: metadata}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: ['']
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [configmaps]
    objectSelector:
      matchLabels: {for: metadata}
  validations:
  - {expression: 'false', messageExpression: '''%s''.format([[has(object.metadata.uid), has(object.metadata.creationTimestamp),
      has(object.metadata.annotations), has(object.metadata.resourceVersion), object.kind]])'}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: metadata}
spec:
  policyName: metadata
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: annotation-missing}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: ['']
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [configmaps]
    objectSelector:
      matchLabels: {for: annotation-missing}
  validations:
  - {expression: 'object.metadata.annotations[''team''] != '''''}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: annotation-missing}
spec:
  policyName: annotation-missing
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: namespace-in-condition}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: ['']
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [configmaps]
    objectSelector:
      matchLabels: {for: namespace-in-condition}
  matchConditions:
  - {name: c, expression: namespaceObject.metadata.name == 'default'}
  validations:
  - {expression: 'false'}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: namespace-in-condition}
spec:
  policyName: namespace-in-condition
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: two-conditions-fail}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: ['']
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [configmaps]
    objectSelector:
      matchLabels: {for: two-conditions-fail}
  matchConditions:
  - {name: a, expression: object.a == 1}
  - {name: b, expression: ' object.b == 1

      '}
  validations:
  - {expression: 'true'}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: two-conditions-fail}
spec:
  policyName: two-conditions-fail
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: condition-ignored}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: ['']
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [configmaps]
    objectSelector:
      matchLabels: {for: condition-ignored}
  failurePolicy: Ignore
  matchConditions:
  - {name: a, expression: object.a == 1}
  validations:
  - {expression: 'false'}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: condition-ignored}
spec:
  policyName: condition-ignored
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: warns}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: ['']
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [configmaps]
    objectSelector:
      matchLabels: {for: warns}
  validations:
  - {expression: 'false', message: first}
  - {expression: object.a == 1}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: warns}
spec:
  policyName: warns
  validationActions: [Warn, Audit]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: annotation-fails}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: ['']
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [configmaps]
    objectSelector:
      matchLabels: {for: annotation-fails}
  auditAnnotations:
  - {key: k, valueExpression: string(object.a)}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: annotation-fails}
spec:
  policyName: annotation-fails
  validationActions: [Audit]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: lazy}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: ['']
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [configmaps]
    objectSelector:
      matchLabels: {for: lazy}
  variables:
  - {name: a, expression: object.a}
  - {name: b, expression: variables.a + 1}
  validations:
  - {expression: true || variables.a == 1}
  - {expression: variables.b == 1}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: lazy}
spec:
  policyName: lazy
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: has-variable}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: ['']
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [configmaps]
    objectSelector:
      matchLabels: {for: has-variable}
  variables:
  - {name: a, expression: object.a}
  validations:
  - {expression: has(variables.a)}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: has-variable}
spec:
  policyName: has-variable
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: optional-variable}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: ['']
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [configmaps]
    objectSelector:
      matchLabels: {for: optional-variable}
  variables:
  - {name: a, expression: 'object.?a'}
  validations:
  - {expression: variables.a.b.orValue(1) == 2}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: optional-variable}
spec:
  policyName: optional-variable
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: block-scalar}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: ['']
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [configmaps]
    objectSelector:
      matchLabels: {for: block-scalar}
  validations:
  - {expression: "object.a ==\n  1\n"}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: block-scalar}
spec:
  policyName: block-scalar
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: too-large}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: ['']
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [configmaps]
    objectSelector:
      matchLabels: {for: too-large}
  validations:
  - {expression: 'false', reason: RequestEntityTooLarge}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: too-large}
spec:
  policyName: too-large
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: endless}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: ['']
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [configmaps]
    objectSelector:
      matchLabels: {for: endless}
  validations:
  - {expression: '[0,1,2,3,4,5,6,7,8,9].all(a, [0,1,2,3,4,5,6,7,8,9].all(b, [0,1,2,3,4,5,6,7,8,9].all(c, [0,1,2,3,4,5,6,7,8,9].all(d,
      [0,1,2,3,4,5,6,7,8,9].all(e, [0,1,2,3,4,5,6,7,8,9].all(f, [0,1,2,3,4,5,6,7,8,9].all(g, [0,1,2,3,4,5,6,7,8,9].all(h,
      [0,1,2,3,4,5,6,7,8,9].all(i, true)))))))))'}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: endless}
spec:
  policyName: endless
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: within-limit}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: ['']
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [configmaps]
    objectSelector:
      matchLabels: {for: within-limit}
  validations:
  - {expression: '[0,1,2,3,4,5,6,7,8,9].all(a, [0,1,2,3,4,5,6,7,8,9].all(b, [0,1,2,3,4,5,6,7,8,9].all(c, [0,1,2,3,4,5,6,7,8,9].all(d,
      [0,1,2,3,4,5,6,7,8,9].all(e, true)))))'}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: within-limit}
spec:
  policyName: within-limit
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: endless-variable}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: ['']
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [configmaps]
    objectSelector:
      matchLabels: {for: endless-variable}
  validations:
  - {expression: variables.v}
  variables:
  - {expression: '[0,1,2,3,4,5,6,7,8,9].all(a, [0,1,2,3,4,5,6,7,8,9].all(b, [0,1,2,3,4,5,6,7,8,9].all(c, [0,1,2,3,4,5,6,7,8,9].all(d,
      [0,1,2,3,4,5,6,7,8,9].all(e, [0,1,2,3,4,5,6,7,8,9].all(f, true))))))', name: v}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: endless-variable}
spec:
  policyName: endless-variable
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: over-budget}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: ['']
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [configmaps]
    objectSelector:
      matchLabels: {for: over-budget}
  validations:
  - {expression: variables.l.contains(variables.l.substring(1000))}
  - {expression: variables.l.contains(variables.l.substring(1000))}
  - {expression: variables.l.contains(variables.l.substring(1000))}
  - {expression: variables.l.contains(variables.l.substring(1000))}
  - {expression: variables.l.contains(variables.l.substring(1000))}
  - {expression: variables.l.contains(variables.l.substring(1000))}
  - {expression: variables.l.contains(variables.l.substring(1000))}
  - {expression: variables.l.contains(variables.l.substring(1000))}
  - {expression: variables.l.contains(variables.l.substring(1000))}
  - {expression: variables.l.contains(variables.l.substring(1000))}
  - {expression: variables.l.contains(variables.l.substring(1000))}
  - {expression: variables.l.contains(variables.l.substring(1000))}
  variables:
  - {expression: '''xxxxxxxxxx''.replace(''x'', ''xxxxxxxxxx'').replace(''x'', ''xxxxxxxxxx'').replace(''x'', ''xxxxxxxxxx'')',
    name: l}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: over-budget}
spec:
  policyName: over-budget
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: param-type}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: ['']
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [configmaps]
    objectSelector:
      matchLabels: {for: param-type}
  paramKind: {apiVersion: v1, kind: ConfigMap}
  validations:
  - {expression: 'false', messageExpression: '''%s''.format([[params.kind, params.metadata.name]])'}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: param-type}
spec:
  policyName: param-type
  validationActions: [Deny]
  paramRef: {name: limits, parameterNotFoundAction: Deny}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: no-ref}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: ['']
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [configmaps]
    objectSelector:
      matchLabels: {for: no-ref}
  paramKind: {apiVersion: v1, kind: ConfigMap}
  validations:
  - {expression: params.data.a == '1'}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: no-ref}
spec:
  policyName: no-ref
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: missing-allowed}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: ['']
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [configmaps]
    objectSelector:
      matchLabels: {for: missing-allowed}
  paramKind: {apiVersion: v1, kind: ConfigMap}
  validations:
  - {expression: 'false'}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: missing-allowed}
spec:
  policyName: missing-allowed
  validationActions: [Deny]
  paramRef: {name: none, parameterNotFoundAction: Allow}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: missing-warn}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: ['']
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [configmaps]
    objectSelector:
      matchLabels: {for: missing-warn}
  paramKind: {apiVersion: v1, kind: ConfigMap}
  validations:
  - {expression: 'true'}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: missing-warn}
spec:
  policyName: missing-warn
  validationActions: [Warn]
  paramRef: {name: none, parameterNotFoundAction: Deny}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: missing-ignored}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: ['']
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [configmaps]
    objectSelector:
      matchLabels: {for: missing-ignored}
  failurePolicy: Ignore
  paramKind: {apiVersion: v1, kind: ConfigMap}
  validations:
  - {expression: 'true'}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: missing-ignored}
spec:
  policyName: missing-ignored
  validationActions: [Deny]
  paramRef: {name: none, parameterNotFoundAction: Deny}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: selected}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: ['']
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [configmaps]
    objectSelector:
      matchLabels: {for: selected}
  paramKind: {apiVersion: v1, kind: ConfigMap}
  validations:
  - {expression: params.data.a == '1', messageExpression: string(params.metadata.name)}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: selected}
spec:
  policyName: selected
  validationActions: [Deny]
  paramRef:
    selector:
      matchLabels: {for: params}
    parameterNotFoundAction: Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: none-selected}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: ['']
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [configmaps]
    objectSelector:
      matchLabels: {for: none-selected}
  paramKind: {apiVersion: v1, kind: ConfigMap}
  validations:
  - {expression: 'true'}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: none-selected}
spec:
  policyName: none-selected
  validationActions: [Deny]
  paramRef:
    selector:
      matchLabels: {for: nothing}
    parameterNotFoundAction: Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: unknown-kind}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: ['']
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [configmaps]
    objectSelector:
      matchLabels: {for: unknown-kind}
  paramKind: {apiVersion: example.org/v1, kind: Limit}
  validations:
  - {expression: 'true'}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: unknown-kind}
spec:
  policyName: unknown-kind
  validationActions: [Deny]
  paramRef: {name: a, parameterNotFoundAction: Allow}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: cluster-param}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: ['']
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [configmaps]
    objectSelector:
      matchLabels: {for: cluster-param}
  paramKind: {apiVersion: v1, kind: Namespace}
  validations:
  - {expression: 'true'}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: cluster-param}
spec:
  policyName: cluster-param
  validationActions: [Deny]
  paramRef: {name: default, namespace: default, parameterNotFoundAction: Deny}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: on-namespace}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: ['']
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [namespaces]
    objectSelector:
      matchLabels: {for: on-namespace}
  validations:
  - {expression: 'false', messageExpression: '''%s''.format([[request.?namespace.orValue(''-''), namespaceObject == null]])'}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: on-namespace}
spec:
  policyName: on-namespace
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: on-cluster}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [scheduling.k8s.io]
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: ['*']
    objectSelector:
      matchLabels: {for: on-cluster}
  paramKind: {apiVersion: v1, kind: ConfigMap}
  validations:
  - {expression: 'true'}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: on-cluster}
spec:
  policyName: on-cluster
  validationActions: [Deny]
  paramRef: {name: limits, parameterNotFoundAction: Deny}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: request
  labels: {for: request}
data: {a: '1'}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: namespace
  labels: {for: namespace}
data: {a: '1'}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: metadata
  labels: {for: metadata}
data: {a: '1'}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: annotation-missing
  labels: {for: annotation-missing}
data: {a: '1'}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: namespace-in-condition
  labels: {for: namespace-in-condition}
data: {a: '1'}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: two-conditions-fail
  labels: {for: two-conditions-fail}
data: {a: '1'}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: condition-ignored
  labels: {for: condition-ignored}
data: {a: '1'}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: warns
  labels: {for: warns}
data: {a: '1'}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: annotation-fails
  labels: {for: annotation-fails}
data: {a: '1'}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: lazy
  labels: {for: lazy}
data: {a: '1'}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: has-variable
  labels: {for: has-variable}
data: {a: '1'}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: optional-variable
  labels: {for: optional-variable}
data: {a: '1'}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: block-scalar
  labels: {for: block-scalar}
data: {a: '1'}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: too-large
  labels: {for: too-large}
data: {a: '1'}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: endless
  labels: {for: endless}
data: {a: '1'}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: within-limit
  labels: {for: within-limit}
data: {a: '1'}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: endless-variable
  labels: {for: endless-variable}
data: {a: '1'}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: over-budget
  labels: {for: over-budget}
data: {a: '1'}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: param-type
  labels: {for: param-type}
data: {a: '1'}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: no-ref
  labels: {for: no-ref}
data: {a: '1'}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: missing-allowed
  labels: {for: missing-allowed}
data: {a: '1'}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: missing-warn
  labels: {for: missing-warn}
data: {a: '1'}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: missing-ignored
  labels: {for: missing-ignored}
data: {a: '1'}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: selected
  labels: {for: selected}
data: {a: '1'}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: none-selected
  labels: {for: none-selected}
data: {a: '1'}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: unknown-kind
  labels: {for: unknown-kind}
data: {a: '1'}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: cluster-param
  labels: {for: cluster-param}
data: {a: '1'}
---
apiVersion: v1
kind: Namespace
metadata:
  name: on-namespace
  labels: {for: on-namespace}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: high
  labels: {for: on-cluster}
value: 5
