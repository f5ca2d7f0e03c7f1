"""Why pods in an existing cluster are not starting: the usual diagnosis, held against what the cluster itself says."""
