"""remover.py FOLDER... POINTER: deletes a copy's folders, then its pointer. It imports nothing of ours."""

import os
import shutil
import sys
from pathlib import Path


def remove(folders: list[str], pointer: str) -> None:
    """Delete the folders. The pointer stays while any is left, so that a later call tries again."""
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
    if not any(map(os.path.lexists, folders)):
        Path(pointer).unlink(missing_ok=True)


if __name__ == "__main__":
    remove(sys.argv[1:-1], sys.argv[-1])
