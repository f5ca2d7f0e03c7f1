"""Taking in a cluster's present state as it is: no admission, and nothing that runs is moved."""
