"""Makes a cache directory in three ways, beside the bundle's package p and in another directory."""

import compileall
import importlib
import os
import pathlib
import sys

import p

for folder in (p.__path__[0], sys.argv[1]):
    for make in (os.makedirs, os.mkdir, lambda path: pathlib.Path(path).mkdir()):
        try:
            make(folder + "/__pycache__")
            os.rmdir(folder + "/__pycache__")
            print("written")
        except PermissionError:
            print("refused")
compileall.compile_dir(p.__path__[0], quiet=2)
importlib.import_module("lib2to3.pygram")
