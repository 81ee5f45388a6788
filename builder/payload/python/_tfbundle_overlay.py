"""An overlay's start-up hook, which a .pth file imports. It works over a bundle of any age."""

import os
import sys
from importlib.machinery import PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any, List, Optional

SITE = os.path.dirname(__file__)
PROTECTED = os.path.join(sys.prefix, "protected.txt")
MODULES = ("numpy", "@MODULES@")  # `tfbundle overlay` fills this in from its table of frameworks.


def _complaint(module: str) -> "Optional[str]":
    """Other installers than pip, and pip's --force-reinstall, get past the constraints."""
    if not os.path.isfile(os.path.join(SITE, module, "__init__.py")):
        return None
    try:
        with open(PROTECTED, encoding="utf-8") as file:
            pinned = [line.split("==")[0].strip() for line in file if "==" in line]
    except FileNotFoundError:
        return None
    if module not in pinned and module + "-gpu" not in pinned:
        return None
    return (
        "tfbundle: this overlay has its own {0}, which would replace the bundle's. Remove it with "
        "'pip uninstall {0}'. To keep it, delete its line from {1}".format(module, PROTECTED)
    )


def _is_outdated() -> bool:
    """The launcher has compared the same two files, and has printed the remedy."""
    from pathlib import Path

    try:
        then = Path(sys.prefix, ".tfbundle-lock.json").read_bytes()
        return then != Path(sys.base_prefix, "share/tfbundle/recipe.lock.json").read_bytes()
    except FileNotFoundError:
        return False


def _constrain_pip(module: "Any") -> None:
    """pip.conf would do, but it would reach isolated builds too, and yield to PIP_CONSTRAINT."""
    real_run = module.InstallCommand.run

    def run(self: "Any", options: "Any", arguments: "List[str]") -> "Any":
        if options.target_dir or options.prefix_path or not os.path.exists(PROTECTED):
            return real_run(self, options, arguments)
        if _is_outdated():
            print(
                "tfbundle: pip would keep to the old bundle's versions. Renew the overlay first.",
                file=sys.stderr,
            )
            return 1
        options.prefer_binary = True  # An old Python has no wheel of the newest release.
        options.constraints = list(options.constraints) + [PROTECTED]
        try:
            status = real_run(self, options, arguments)
        except Exception:
            print(
                "tfbundle: an overlay keeps the bundle's framework, numpy and pins. If pip names "
                "a constraint, it is one of those, from {}".format(PROTECTED),
                file=sys.stderr,
            )
            raise
        complaints = [text for text in map(_complaint, MODULES) if text]
        for text in complaints:
            print(text, file=sys.stderr)
        return 1 if complaints else status

    module.InstallCommand.run = run


def _show_jupyter_the_bundle() -> None:
    """Jupyter looks for its pages, kernels and extensions under sys.prefix alone."""
    for name, folder in (("JUPYTER_PATH", "share/jupyter"), ("JUPYTER_CONFIG_PATH", "etc/jupyter")):
        paths = [path for path in os.environ.get(name, "").split(":") if path]
        ours = [os.path.join(root, folder) for root in (sys.prefix, sys.base_prefix)]
        if os.path.isdir(ours[1]):
            os.environ[name] = ":".join([path for path in paths if path not in ours] + ours)
    if not os.path.isdir(os.path.join(SITE, "jupyterlab")):
        os.environ.setdefault("JUPYTERLAB_DIR", os.path.join(sys.base_prefix, "share/jupyter/lab"))


class _Guard:
    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Optional[Any]":
        complaint = _complaint(name) if name in MODULES else None
        if complaint:
            raise ImportError(complaint)
        if name == "jupyter_core":
            _show_jupyter_the_bundle()
        if name != "pip._internal.commands.install":
            return None
        spec = PathFinder.find_spec(name, path)  # type: Any
        real_exec = spec.loader.exec_module

        def exec_module(module: "ModuleType") -> None:
            real_exec(module)
            _constrain_pip(module)

        spec.loader.exec_module = exec_module
        return spec

    def find_module(self, name: str, path: "Any" = None) -> None:
        """Old tools still call this on every finder."""


class _ListWithoutStubs:
    """The stubs of the bundle's packages are for uv. Python's tools must find the real ones."""

    def __init__(self) -> None:
        self.real = os.listdir

    def __call__(self, path: "Any" = None) -> "Any":
        names = self.real(path)
        if str(path) != SITE:
            return names
        mark = "{}/{}/tfbundle-stub".format
        return [n for n in names if not (n.endswith("-info") and os.path.exists(mark(SITE, n)))]


# The launcher sets this over a packed version. The host's Pythons must not inherit it.
os.environ.pop("PYTHONHOME", None)
os.listdir = _ListWithoutStubs()
os.supports_fd.add(os.listdir)
sys.meta_path.insert(0, _Guard())
