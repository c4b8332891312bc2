"""Folders that are slow to fill, and that all of pytest's workers share."""

import os
import shutil
import stat
from pathlib import Path

from filelock import FileLock

SHARED = Path(__file__).resolve().parents[2] / "shared"
_WRITABLE = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


def common_folder(tmp_path_factory):
    """The temporary folder of this run of pytest, which holds those of its workers."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


def made_once(tmp_path_factory, name, fill, read_only=False):
    """The folder `name`, which `fill(folder)` has filled in this worker or another."""
    root = common_folder(tmp_path_factory)
    folder, finished = root / name, root / f"{name}.finished"
    with FileLock(root / f"{name}.lock"):
        if not finished.exists():
            shutil.rmtree(folder, ignore_errors=True)  # What a failed attempt left.
            folder.mkdir()
            fill(folder)
            if read_only:
                for path in folder.rglob("*"):
                    path.chmod(path.stat().st_mode & ~_WRITABLE)
            finished.touch()
    return folder
