"""Prints what tracebacks, inspect, pkgutil, a debugger and import hooks see of the package p."""

import importlib.machinery
import importlib.util
import inspect
import io
import pdb
import pkgutil
import runpy
import sys
import traceback

import p.code
import space.ours
import space.theirs

try:
    p.code.fail()
except ValueError:
    print(traceback.format_exc())
try:
    import p.old
except SyntaxError as error:
    print(type(error).__name__, error.filename)
print(inspect.getsource(p.code.fail), p.code.__file__, p.code.fail.__code__.co_filename)
print(type(p.code.__loader__), type(sys.path_importer_cache[p.__path__[0]]), list(space.__path__))
print([module[1] for module in pkgutil.iter_modules(p.__path__)], pkgutil.get_data("p", "data.txt"))
print(importlib.util.find_spec("p.absent"), sorted(runpy.run_module("p.code"))[-1])
print(importlib.reload(p.code).__name__)
if sys.hexversion >= 0x03080000:
    metadata = importlib.import_module("importlib.metadata")
    print(metadata.version("p"), all(path.locate().exists() for path in metadata.files("p")))

debugger = pdb.Pdb(stdin=io.StringIO("list\nquit\n"), stdout=sys.stdout)
debugger.use_rawinput = False
debugger.runcall(p.code.fail)


class Rewriting(importlib.machinery.SourceFileLoader):
    def source_to_code(self, data, path):
        return compile("print('rewritten')", path, "exec")


Rewriting("again", p.code.__file__).exec_module(p.code.__class__("again"))
