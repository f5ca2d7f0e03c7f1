# The account that `podpath node` runs as, and all that it may do.
apiVersion: v1
kind: Namespace
metadata:
  name: podpath
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: podpath-node
  namespace: podpath
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podpath-node
rules:
  # Register the node and keep its status.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, create, patch]
  - apiGroups: [""]
    resources: [nodes/status]
    verbs: [patch]
  # Follow the node's pods, say how they fare, and finish their deletion.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch, delete]
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  # Check who asks for logs.
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: podpath-node
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: podpath-node}
subjects:
  - {kind: ServiceAccount, name: podpath-node, namespace: podpath}
---
# Read Secrets and make tokens. Bind this in each namespace whose pods may run on the node, and nowhere else.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podpath-node-workloads
rules:
  - apiGroups: [""]
    resources: [configmaps, secrets]
    verbs: [get]
  - apiGroups: [""]
    resources: [serviceaccounts/token]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: podpath-node-workloads
  namespace: default
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: podpath-node-workloads}
subjects:
  - {kind: ServiceAccount, name: podpath-node, namespace: podpath}
---
# Renew the node's lease, and keep a record of each job that it has sent.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: podpath-node
  namespace: kube-node-lease
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create, patch]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [list, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: podpath-node
  namespace: kube-node-lease
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: podpath-node}
subjects:
  - {kind: ServiceAccount, name: podpath-node, namespace: podpath}
---
# Read the CA that signs the API server's client certificate.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: podpath-node
  namespace: kube-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: extension-apiserver-authentication-reader}
subjects:
  - {kind: ServiceAccount, name: podpath-node, namespace: podpath}
