"""Downloads the control plane's programs from conda-forge into the user's cache. No conda and no root are needed."""

import asyncio
from collections.abc import Collection
from pathlib import Path

from podpath.errors import InputError
from podpath.kube.version import KubeVersion
from podpath.lab.programs import CONTROL_PLANE
from podpath.sources.programs import install_folder

EXTRAS = {"helm": "kubernetes-helm", "kustomize": "kustomize"}
"""Other programs that podpath can use, and their packages."""


def install(version: KubeVersion, extras: Collection[str] = (), show_progress: bool = False) -> Path:
    """Returns the folder that holds the programs. Nothing is downloaded when they are all there."""
    prefix = install_folder(version)
    present = {name for name in (*CONTROL_PLANE, *EXTRAS) if (prefix / "bin" / name).exists()}
    if not present >= {*CONTROL_PLANE, *extras}:
        packages = [f"kubernetes-server {version}.*", f"kubernetes-client {version}.*", "etcd"]
        packages += [package for name, package in EXTRAS.items() if name in extras or name in present]
        try:
            asyncio.run(_download(packages, prefix, show_progress))
        except Exception as error:  # rattler's errors share no narrower base
            raise InputError(f"cannot install Kubernetes {version} from conda-forge: {error}") from error
    return prefix / "bin"


async def _download(packages: list[str], prefix: Path, show_progress: bool) -> None:
    import rattler

    records = await rattler.solve(["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=show_progress)
