"""Holds an HDF5 file open in each directory, and prints whether another process can write it."""

import subprocess
import sys

import h5py

SECOND = "import h5py, sys; h5py.File(sys.argv[1], 'r+').close()"

for folder in sys.argv[1:]:
    path = folder + "/results.h5"
    h5py.File(path, "w").close()
    with h5py.File(path, "r+"):
        second = subprocess.run([sys.executable, "-c", SECOND, path], stderr=subprocess.PIPE)
    if second.returncode == 0:
        print("shared")
    else:
        print("locked" if b"unable to lock file" in second.stderr else second.stderr)
