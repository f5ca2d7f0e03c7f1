"""kube-scheduler, with its state held as columns over nodes."""
