"""Questions about a change that is no manifest. Each is more steps of a run, so findings and fixes come as usual."""
