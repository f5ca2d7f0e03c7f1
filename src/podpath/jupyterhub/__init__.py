"""The user servers that a JupyterHub will spawn.

`colocate` and `colocate_after` are public. They run inside a production hub, so this module imports nothing else.
"""

from podpath.jupyterhub.colocation import colocate, colocate_after

__all__ = ["colocate", "colocate_after"]
