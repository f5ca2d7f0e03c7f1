"""Apache's Spark Kubernetes operator, and the pods that Spark builds for it."""
