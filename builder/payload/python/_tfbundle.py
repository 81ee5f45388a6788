"""The bundle's start-up hook. `encodings` imports it first, so it uses built-in modules only."""

import _frozen_importlib_external as machinery
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any, Dict, Optional

ROOT = __file__.rsplit("/", 3)[0]
# compile_bytecode.py stamps this time on bytecode for Pythons that have no hash-based form.
SOURCE_TIME = 315532800
FRAMEWORKS = ("@MODULES@",)  # The build fills this in from its table of frameworks.
PIP_COMMANDS = ("pip._internal.commands.install", "pip._internal.commands.uninstall")


def _keep_bytecode_valid() -> None:
    """Keeps the bundle's bytecode valid when file times change, and writes none inside it."""
    loader = machinery.SourceFileLoader  # type: Any
    real_stats, real_write = loader.path_stats, loader.set_data
    inside = ROOT + "/"

    def path_stats(self: "Any", path: str) -> "Dict[str, float]":
        stats = real_stats(self, path)  # type: Dict[str, float]
        if path.startswith(inside):
            stats["mtime"] = SOURCE_TIME
        return stats

    def set_data(self: "Any", path: str, data: bytes, **options: int) -> None:
        if not path.startswith(inside):
            real_write(self, path, data, **options)

    loader.set_data = set_data
    if sys.hexversion < 0x03070000:
        loader.path_stats = path_stats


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
        import _tfbundle_imports

        getattr(_tfbundle_imports, self._step)(module)
        if self._early:
            self._loader.exec_module(module)


class _Watcher:
    """Finds no module itself, but runs our steps around the import of a few."""

    def __init__(self, links_driver: str) -> None:
        self._before = FRAMEWORKS + tuple(links_driver.split())

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Optional[Any]":
        if name in self._before:
            step = "before_framework"
        elif name in ("os", "ssl"):
            step = "after_" + name
        elif name in PIP_COMMANDS:
            step = "after_pip_command"
        elif name.startswith("_sysconfigdata"):
            step = "after_sysconfigdata"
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


def _start() -> None:
    _keep_bytecode_valid()
    import _tfbundle_facts

    sys.meta_path.insert(0, _Watcher(_tfbundle_facts.LINKS_DRIVER))


_start()
