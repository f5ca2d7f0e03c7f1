# The name of the policy and of its binding. Empty means the release's name.
name: ""
# The namespaces in which the lock applies. Empty means all of them.
namespaces: []
# What happens to a request that breaks the lock: Deny or Warn, either of them with Audit, or Audit alone.
validationActions: [Deny]
# Labels to add to both objects.
labels: {}
