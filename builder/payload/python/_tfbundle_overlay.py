"""An overlay's start-up hook, which a .pth file imports. It works over a bundle of any age.

builder/bundle/overlay.c replaces each name between at signs by its value.
"""

import os
import sys

import _tfbundle_finder as finder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, List, Optional

SITE = os.path.dirname(__file__)
PROTECTED = os.path.join(sys.prefix, "protected.txt")
MODULES = str.split("numpy @FRAMEWORK_MODULES@")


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
        then = Path(sys.prefix, "@OVERLAY_LOCK@").read_bytes()
        return then != Path(sys.base_prefix, "@OVERLAY_BUNDLES_LOCK@").read_bytes()
    except FileNotFoundError:
        return False


def _constrain_pip(module: "Any") -> None:
    """pip.conf would do, but it would reach isolated builds too, and yield to PIP_CONSTRAINT."""

    @finder.wraps(module, "InstallCommand.run")
    def run(real_run: "Any", self: "Any", options: "Any", arguments: "List[str]") -> "Any":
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


def _show_jupyter_the_bundle(module: str) -> None:
    """Jupyter looks for its pages, kernels and extensions under sys.prefix alone."""
    for name, folder in (("JUPYTER_PATH", "share/jupyter"), ("JUPYTER_CONFIG_PATH", "etc/jupyter")):
        paths = [path for path in os.environ.get(name, "").split(":") if path]
        ours = [os.path.join(root, folder) for root in (sys.prefix, sys.base_prefix)]
        if os.path.isdir(ours[1]):
            os.environ[name] = ":".join([path for path in paths if path not in ours] + ours)
    if not os.path.isdir(os.path.join(SITE, "jupyterlab")):
        os.environ.setdefault("JUPYTERLAB_DIR", os.path.join(sys.base_prefix, "share/jupyter/lab"))


def _refuse_own_copy(name: str, path: "Any") -> None:
    complaint = name in MODULES and _complaint(name)
    if complaint:
        raise ImportError(complaint)


class _ListWithoutStubs:
    """The stubs of the bundle's packages are for uv. Python's tools must find the real ones."""

    def __init__(self) -> None:
        self.real = os.listdir

    def __call__(self, path: "Any" = None) -> "Any":
        names = self.real(path)
        if str(path) != SITE:
            return names
        mark = "{}/{}/@STUB_MARK@".format
        return [n for n in names if not (n.endswith("-info") and os.path.exists(mark(SITE, n)))]


# The launcher sets this over a packed version. The host's Pythons must not inherit it.
os.environ.pop("PYTHONHOME", None)
os.listdir = _ListWithoutStubs()
os.supports_fd.add(os.listdir)
# The refusal comes before the bundle's own steps for a framework.
finder.add(finder.FIND, " ".join(MODULES), "_tfbundle_overlay._refuse_own_copy")
finder.add(finder.BEFORE, "jupyter_core", "_tfbundle_overlay._show_jupyter_the_bundle")
finder.add(finder.AFTER, "pip._internal.commands.install", "_tfbundle_overlay._constrain_pip")
