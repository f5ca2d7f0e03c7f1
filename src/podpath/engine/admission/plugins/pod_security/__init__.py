"""PodSecurity: the Pod Security Standards, as a namespace's labels ask for them."""
