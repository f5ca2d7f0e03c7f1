- id: podpath
  name: podpath
  description: Check that the pods in Kubernetes manifests will start. Name the manifests in `args`.
  entry: podpath check
  language: python
  files: \.(ya?ml|json|tpl)$
  # A changed file means little alone: its Secret, claim or quota is usually in one that did not change.
  pass_filenames: false
