"""File names as a code host wants them: relative to the checkout, which is taken to be the working directory."""

from pathlib import Path


def checkout_path(file: str) -> Path:
    path, root = Path(file), Path.cwd()
    return path.relative_to(root) if path.is_relative_to(root) else path
