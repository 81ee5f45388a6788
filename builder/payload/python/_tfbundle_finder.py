"""tfbundle's one entry on sys.meta_path, which runs the start-up hook's steps as modules load.

`encodings` imports this, so it uses built-in modules only. An overlay has a copy for bundles that
lack it, and otherwise uses the bundle's. So `add` and `wraps` must keep their signatures.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Dict, List, Optional  # noqa: F401

# Each maps a module's name to its steps. A step is "MODULE.FUNCTION", and is imported when needed.
FIND = {}  # type: Dict[str, List[str]]
BEFORE = {}  # type: Dict[str, List[str]]
AFTER = {}  # type: Dict[str, List[str]]


def add(moment: "Dict[str, List[str]]", modules: str, step: str) -> None:
    """Adds a step for each of the space-separated modules.

    FIND: step(name, path) may return a spec, for a top-level module and for all below it.
    BEFORE: step(name) runs just before the module is loaded.
    AFTER: step(module) runs when the module has been loaded.
    """
    for name in modules.split():
        moment.setdefault(name, []).append(step)


def wraps(owner: "Any", attribute: str) -> "Callable[[Any], None]":
    """Returns a decorator that replaces a dotted attribute, and passes the original first.

    Many of these are private to Python or pip, so one that is gone is left alone.
    """
    *path, name = attribute.split(".")
    for part in path:
        owner = getattr(owner, part, None)
    real = getattr(owner, name, None)

    def replace(function: "Any") -> None:
        if real is not None:
            setattr(owner, name, lambda *words, **options: function(real, *words, **options))

    return replace


def _run(step: str, *arguments: "Any") -> "Any":
    module, function = step.split(".")
    return getattr(__import__(module), function)(*arguments)


class _Loader:
    """Wraps one module's loader until that module is loaded."""

    def __init__(self, spec: "Any", key: str) -> None:
        self._spec, self._loader, self._key = spec, spec.loader, key

    def __getattr__(self, name: str) -> "Any":
        return getattr(self._loader, name)

    def create_module(self, spec: "Any") -> "Any":
        for step in BEFORE.get(self._key, ()):
            _run(step, spec.name)
        return self._loader.create_module(spec)

    def exec_module(self, module: "Any") -> None:
        self._spec.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        for step in AFTER.get(self._key, ()):
            _run(step, module)


class _Finder:
    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Optional[Any]":
        spec = None  # type: Any
        for step in FIND.get(name.partition(".")[0], ()):
            spec = spec or _run(step, name, path)
        # This module's name ends with the platform's.
        key = "_sysconfigdata" if name.startswith("_sysconfigdata") else name
        if key not in BEFORE and key not in AFTER:
            return spec
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            if spec is None and hasattr(finder, "find_spec"):
                spec = finder.find_spec(name, path, target)
        if spec and hasattr(spec.loader, "create_module"):
            spec.loader = _Loader(spec, key)
        return spec

    def find_module(self, name: str, path: "Any" = None) -> None:
        """Old tools still call this on every finder."""


sys.meta_path.insert(0, _Finder())
