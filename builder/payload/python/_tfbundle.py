"""The bundle's start-up hook. `encodings` imports it first, so it uses built-in modules only."""

import _frozen_importlib_external as machinery
import errno
import posix
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any, Optional

ROOT = __file__.rsplit("/", 3)[0]
INSIDE = ROOT + "/"
FRAMEWORKS = ("@MODULES@",)  # The build fills this in from its table of frameworks.
# Each of these functions runs when its module has been imported.
AFTER = {
    "os": "_tfbundle_imports.after_os",
    "ssl": "_tfbundle_imports.after_ssl",
    "_posixsubprocess": "_tfbundle_imports.after_posixsubprocess",
    "h5py": "_tfbundle_imports.after_hdf5",
    "tables": "_tfbundle_imports.after_hdf5",
    "netCDF4": "_tfbundle_imports.after_hdf5",
    "lib2to3.pgen2.grammar": "_tfbundle_imports.after_grammar",
    "pip._internal.commands.install": "_tfbundle_pip.after_command",
    "pip._internal.commands.uninstall": "_tfbundle_pip.after_command",
    "pip._internal.req.req_uninstall": "_tfbundle_pip.after_uninstaller",
}


class _Mkdir:
    """Refuses a __pycache__ in the bundle, as a read-only installation would.

    numba, pytest and others that cache beside their sources then go elsewhere, or do without.
    This is no function, because pathlib keeps os.mkdir in a class, which would make it a method.
    """

    def __init__(self) -> None:
        self.__wrapped__ = posix.mkdir
        self.__name__ = self.__qualname__ = "mkdir"
        self.__module__ = "posix"

    def __call__(self, path: "Any", *arguments: "Any", **options: "Any") -> None:
        text = path if type(path) is str else str(path)
        if text.startswith(INSIDE) and "/__pycache__/" in text[len(ROOT) :] + "/":
            raise PermissionError(errno.EACCES, "A bundle holds no caches", path)
        self.__wrapped__(path, *arguments, **options)

    def __reduce__(self) -> str:
        return "mkdir"


def _keep_caches_out() -> None:
    loader = machinery.SourceFileLoader  # type: Any
    real_write = loader.set_data

    def set_data(self: "Any", path: str, data: bytes, **options: int) -> None:
        if not path.startswith(INSIDE):
            real_write(self, path, data, **options)

    loader.set_data = set_data
    posix.mkdir = _Mkdir()


class _Interposer:
    """Stands in for one module's loader, to act just before or after the module runs."""

    def __init__(self, spec: "Any", step: str, early: bool) -> None:
        self._spec, self._loader, self._step, self._early = spec, spec.loader, step, early

    def __getattr__(self, name: str) -> "Any":
        return getattr(self._loader, name)

    def exec_module(self, module: "ModuleType") -> None:
        self._spec.loader = module.__loader__ = self._loader
        if not self._early:
            self._loader.exec_module(module)
        holder, function = self._step.split(".")
        getattr(__import__(holder), function)(module)
        if self._early:
            self._loader.exec_module(module)


class _Watcher:
    """Finds no module itself, but runs our steps around the import of a few."""

    def __init__(self, links_driver: str) -> None:
        self._before = FRAMEWORKS + tuple(links_driver.split())

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Optional[Any]":
        if name in self._before:
            step = "_tfbundle_imports.before_framework"
        elif name in AFTER:
            step = AFTER[name]
        elif name.startswith("_sysconfigdata"):
            step = "_tfbundle_imports.after_sysconfigdata"
        else:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                if hasattr(spec.loader, "exec_module"):
                    spec.loader = _Interposer(spec, step, name in self._before)  # type: ignore
                return spec
        return None

    def find_module(self, name: str, path: "Any" = None) -> None:
        """Old tools still call this on every finder."""


def _name_the_shared_python() -> None:
    """A packed version runs from a copy on one node, which other nodes and later jobs lack."""
    above, _, name = ROOT.rpartition("/")
    if name != "root":
        return
    try:
        version = posix.readlink(above + "/tfbundle-version")
    except OSError:
        return
    for attribute in ("executable", "_base_executable"):
        path = getattr(sys, attribute, "")
        if path.startswith(ROOT + "/bin/"):
            setattr(sys, attribute, version + path[len(ROOT) :])
    # The launcher sets this for a virtual environment. The host's Pythons must not inherit it.
    posix.unsetenv("PYTHONHOME")
    posix.environ.pop(b"PYTHONHOME", None)


def _start() -> None:
    _name_the_shared_python()
    _keep_caches_out()
    import _tfbundle_facts

    sys.meta_path.insert(0, _Watcher(_tfbundle_facts.LINKS_DRIVER))


_start()
