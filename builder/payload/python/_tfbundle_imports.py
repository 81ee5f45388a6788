"""Applies settings that depend on the bundle's place, each as its module is imported."""

import os

from _tfbundle import INSIDE, ROOT
from _tfbundle_finder import wraps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any, Tuple

XLA_VARIABLE, XLA_FOLDER = "@XLA_VARIABLE@", "@XLA_FOLDER@"
NOWHERE, PREFIX_PATH = "@PLACEHOLDER_NOWHERE@", "@PREFIX_PATH@"
HOST_TERMINFO = ["/etc/terminfo", "/lib/terminfo", "/usr/share/terminfo"]
HOST_CA_FILES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
)


def point_xla_at(below_root: str) -> None:
    # A parent process may have been another bundle's Python, whose flag is not the user's.
    inherited = os.environ.pop("TFBUNDLE_XLA_FLAG", "")
    for name in ("XLA_FLAGS", "TF_XLA_FLAGS"):
        if inherited and inherited in os.environ.get(name, ""):
            os.environ[name] = os.environ[name].replace(inherited, "").strip()
            if not os.environ[name]:
                del os.environ[name]
    if not XLA_VARIABLE:
        return
    flags = os.environ.get(XLA_VARIABLE, "").strip()
    # A value that does not start with a dash names a file of flags, and cannot be added to.
    if flags and not flags.startswith("-"):
        try:
            with open(flags) as file:
                flags = file.read().strip()
        except OSError:
            return
    if "--xla_gpu_cuda_data_dir=" in flags:
        return
    folder = ROOT + below_root
    if any(character in folder for character in " \t\r\n\"'\\"):
        folder = '"{}"'.format(folder.replace("\\", "\\\\").replace('"', '\\"'))
    flag = os.environ["TFBUNDLE_XLA_FLAG"] = "--xla_gpu_cuda_data_dir=" + folder
    os.environ[XLA_VARIABLE] = (flag + " " + flags).strip()


def _is_embedded() -> bool:
    try:
        return "/libexec/python" not in os.readlink("/proc/self/exe")
    except OSError:
        return False


def after_os(module: "ModuleType") -> None:
    """Sets variables that are harmless to the host's programs, which inherit them."""
    if _is_embedded():
        import _tfbundle_embedded

        _tfbundle_embedded.start()
    point_xla_at(XLA_FOLDER)
    terminfo = ROOT + "/share/terminfo"
    folders = [folder for folder in os.environ.get("TERMINFO_DIRS", "").split(":") if folder]
    if terminfo not in folders and os.path.isdir(terminfo):
        os.environ["TERMINFO_DIRS"] = ":".join((folders or HOST_TERMINFO) + [terminfo])
    if not os.path.isdir("/usr/share/zoneinfo") and os.path.isdir(ROOT + "/share/zoneinfo"):
        os.environ.setdefault("TZDIR", ROOT + "/share/zoneinfo")


def after_sysconfigdata(module: "ModuleType") -> None:
    variables = getattr(module, "build_time_vars", {})
    plain = all(character.isalnum() or character in "/._-+" for character in ROOT)
    quoted = ROOT if plain else "'{}'".format(ROOT.replace("'", "'\\''"))
    for name, value in variables.items():
        if isinstance(value, str) and NOWHERE in value:
            # Compiler command lines are split at spaces later; single paths are not.
            is_command = " " in value.strip() or value.startswith("-")
            variables[name] = value.replace(NOWHERE, quoted if is_command else ROOT)


def after_ssl(module: "Any") -> None:
    """Trusts the bundle's and the host's certificates, unless the user names others.

    SSL_CERT_FILE would do, but the host's programs would inherit it and lose the site's own CA.
    """

    @wraps(module, "_ssl.get_default_verify_paths")
    def get_default_verify_paths(real: "Any") -> "Tuple[str, ...]":
        return tuple(path.replace(PREFIX_PATH, ROOT) for path in real())

    @wraps(module, "SSLContext.set_default_verify_paths")
    def set_default_verify_paths(real: "Any", self: "Any") -> None:
        real(self)
        if os.environ.get("SSL_CERT_FILE"):
            return
        for path in (ROOT + "/ssl/cacert.pem",) + HOST_CA_FILES:
            try:
                self.load_verify_locations(path)
            except OSError:
                continue


def after_posixsubprocess(module: "Any") -> None:
    """Keeps conda's prefix open in children, for Python code that names a program through it."""

    @wraps(module, "fork_exec")
    def fork_exec(real: "Any", *arguments: "Any") -> "Any":
        words, programs, closes, kept, *rest = arguments
        if os.path.isdir(PREFIX_PATH + "/launchers"):
            kept = type(kept)(sorted(set(kept) | {int("@PREFIX_FD@")}))
        return real(words, programs, closes, kept, *rest)


def after_hdf5(module: "ModuleType") -> None:
    """Lets HDF5 open files that cannot be locked, unless the user has set its own switch."""
    if not os.environ.get("HDF5_USE_FILE_LOCKING"):
        import ctypes

        ctypes.CDLL(ROOT + "/libexec/tfbundle/hdf5-locks.so").hdf5_locks_take_over()


def after_grammar(module: "Any") -> None:
    """lib2to3 rewrites its pickled grammars whenever their sources seem newer, as after a copy."""

    @wraps(module, "Grammar.dump")
    def dump(real: "Any", self: "Any", filename: str) -> None:
        if not str(filename).startswith(INSIDE):
            real(self, filename)
