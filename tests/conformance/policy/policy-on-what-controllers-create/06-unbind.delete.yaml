apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: freed}
spec:
  policyName: freed
  validationActions: [Deny]
