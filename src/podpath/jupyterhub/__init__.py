"""Simulating the user servers that a JupyterHub will spawn."""
