"""Runs ./setup.py with setuptools in place, as pip does for a project with no pyproject.toml."""

import importlib
import os
import sys
import tokenize

importlib.import_module("setuptools")
sys.argv[0] = os.path.abspath("setup.py")
with tokenize.open(sys.argv[0]) as file:
    source = file.read()
exec(compile(source, sys.argv[0], "exec"), {"__name__": "__main__", "__file__": sys.argv[0]})
