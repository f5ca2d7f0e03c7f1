# Optional: lets podpath tell a missing Secret or key from one that exists.
# podpath keeps only names and key names, but Kubernetes has no permission for just those: whoever holds this role
# can read every value. A RoleBinding grants it for one namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podpath-reader-secrets
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [list]
