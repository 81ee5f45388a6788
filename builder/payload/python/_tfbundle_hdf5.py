"""Lets HDF5 work on a file system without locks. A .pth file imports this."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MODULES = ("h5py", "tables", "netCDF4")


def _lacks_locks(folder: str) -> bool:
    import contextlib
    import fcntl
    import tempfile

    # A folder that cannot be written in says nothing.
    with contextlib.suppress(OSError), tempfile.TemporaryFile(dir=folder) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError:
            return True
    return False


class _Watcher:
    """Finds no module itself. HDF5 may read its setting as it loads, so this comes first."""

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> None:
        if name not in MODULES:
            return
        import os

        # Locks keep two writers apart, so they stay on unless a likely place for files lacks them.
        folders = {".", os.environ.get("SCRATCH", "."), os.environ.get("WORK", ".")}
        if "HDF5_USE_FILE_LOCKING" not in os.environ and any(map(_lacks_locks, folders)):
            os.environ["HDF5_USE_FILE_LOCKING"] = "FALSE"

    def find_module(self, name: str, path: "Any" = None) -> None:
        """Old tools still call this on every finder."""


sys.meta_path.insert(0, _Watcher())
