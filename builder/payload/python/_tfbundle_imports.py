"""Applies settings that depend on the bundle's place, each as its module is imported."""

import os
import sys

import _tfbundle_facts as facts
from _tfbundle import INSIDE, ROOT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any, Optional, Tuple

# The build put this in place of conda's prefix placeholders.
NOWHERE = "/nonexistent/tfbundle"
HOST_TERMINFO = ["/etc/terminfo", "/lib/terminfo", "/usr/share/terminfo"]
HOST_CA_FILES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
)


def _point_xla_at(below_root: str) -> None:
    # A parent process may have been another bundle's Python, whose flag is not the user's.
    inherited = os.environ.pop("TFBUNDLE_XLA_FLAG", "")
    for name in ("XLA_FLAGS", "TF_XLA_FLAGS"):
        if inherited and inherited in os.environ.get(name, ""):
            os.environ[name] = os.environ[name].replace(inherited, "").strip()
            if not os.environ[name]:
                del os.environ[name]
    if not facts.XLA_VARIABLE:
        return
    flags = os.environ.get(facts.XLA_VARIABLE, "").strip()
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
    os.environ[facts.XLA_VARIABLE] = (flag + " " + flags).strip()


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
    _point_xla_at(facts.XLA_FOLDER)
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
    real_paths = module._ssl.get_default_verify_paths
    real_load = module.SSLContext.set_default_verify_paths

    def get_default_verify_paths() -> "Tuple[str, ...]":
        return tuple(path.replace(facts.PREFIX_PATH, ROOT) for path in real_paths())

    def set_default_verify_paths(self: "Any") -> None:
        real_load(self)
        if os.environ.get("SSL_CERT_FILE"):
            return
        for path in (ROOT + "/ssl/cacert.pem",) + HOST_CA_FILES:
            try:
                self.load_verify_locations(path)
            except OSError:
                continue

    module._ssl.get_default_verify_paths = get_default_verify_paths
    module.SSLContext.set_default_verify_paths = set_default_verify_paths


def after_posixsubprocess(module: "Any") -> None:
    """Keeps conda's prefix open in children, for Python code that names a program through it."""
    real_fork_exec = module.fork_exec
    descriptor = int(os.path.basename(facts.PREFIX_PATH))

    def fork_exec(words: "Any", programs: "Any", closes: bool, kept: "Any", *rest: "Any") -> "Any":
        if os.path.isdir(facts.PREFIX_PATH + "/launchers"):
            kept = type(kept)(sorted(set(kept) | {descriptor}))
        return real_fork_exec(words, programs, closes, kept, *rest)

    module.fork_exec = fork_exec


def after_hdf5(module: "ModuleType") -> None:
    """Lets HDF5 open files that cannot be locked, unless the user has set its own switch."""
    if not os.environ.get("HDF5_USE_FILE_LOCKING"):
        import ctypes

        ctypes.CDLL(ROOT + "/libexec/tfbundle/hdf5-locks.so").hdf5_locks_take_over()


def after_grammar(module: "Any") -> None:
    """lib2to3 rewrites its pickled grammars whenever their sources seem newer, as after a copy."""
    real_dump = module.Grammar.dump

    def dump(self: "Any", filename: str) -> None:
        if not str(filename).startswith(INSIDE):
            real_dump(self, filename)

    module.Grammar.dump = dump


def _why_a_gpu_is_expected() -> "Optional[str]":
    if os.path.exists("/proc/driver/nvidia/version"):
        return "the NVIDIA kernel module is loaded"
    for name in facts.GRANT_VARIABLES.split():
        if os.environ.get(name):
            return "the scheduler granted this job a GPU ({} is set)".format(name)
    in_job = any(map(os.environ.get, facts.JOB_VARIABLES.split()))
    if in_job and os.environ.get("CUDA_VISIBLE_DEVICES", "") not in ("", "-1", "NoDevFiles"):
        return "the scheduler granted this job a GPU (CUDA_VISIBLE_DEVICES is set)"
    return None


def _load_driver_or_stand_in(framework: str) -> None:
    """Each process decides anew, because a job inherits the login node's variables."""
    import ctypes

    try:
        ctypes.CDLL("libcuda.so.1")
        return
    except OSError as error:
        problem = str(error)
    reason = _why_a_gpu_is_expected()
    if reason and os.environ.get("TFBUNDLE_ALLOW_CPU") != "1":
        raise ImportError(
            "tfbundle: {}, but the NVIDIA driver's library cannot be loaded ({}). In a container, "
            "add --nv. Otherwise add the driver's directory to LD_LIBRARY_PATH, or ask the "
            "administrators. Set TFBUNDLE_ALLOW_CPU=1 to run on the CPU.".format(reason, problem)
        )
    ctypes.CDLL(ROOT + "/libexec/tfbundle/no-device.so")
    if sys.stderr:
        sys.stderr.write(
            "tfbundle: this node has no NVIDIA driver, so {} runs on the CPU.\n".format(framework)
        )


def _open_driver() -> "Optional[Any]":
    import ctypes

    try:
        return ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None


def _driver_is_before_cuda_11() -> bool:
    import ctypes

    driver, level = _open_driver(), ctypes.c_int()
    if driver is not None:
        driver.cuDriverGetVersion(ctypes.byref(level))
    return 0 < level.value < 11000


def _offer(name: str, value: str) -> None:
    """Sets a variable unless the user has. One from another bundle's Python is not the user's."""
    if os.environ.get(name, "") in ("", os.environ.get("TFBUNDLE_" + name)):
        os.environ[name] = os.environ["TFBUNDLE_" + name] = value


def _show_triton_the_driver() -> None:
    """Triton would ask /sbin/ldconfig, which images lack, and which may know another driver."""
    if _open_driver() is None:
        return
    with open("/proc/self/maps", "rb") as maps:
        paths = [os.fsdecode(line.split(None, 5)[-1].rstrip(b"\n")) for line in maps]
    for folder, name in map(os.path.split, paths):
        if name.startswith("libcuda.so.") and os.path.exists(folder + "/libcuda.so.1"):
            _offer("TRITON_LIBCUDA_PATH", folder)


def before_framework(module: "ModuleType") -> None:
    name = module.__name__
    if facts.WRONG_NUMBERS_FROM and name == facts.FRAMEWORK and _open_driver() is not None:
        import _tfbundle_old_cuda

        _tfbundle_old_cuda.avoid_new_gpus(name)
    ptxas_is_too_new = facts.XLA_FOLDER_BEFORE_CUDA_11 and _driver_is_before_cuda_11()
    # This is repeated, because scripts often assign XLA_FLAGS just before this import.
    _point_xla_at(facts.XLA_FOLDER_BEFORE_CUDA_11 if ptxas_is_too_new else facts.XLA_FOLDER)
    # XLA looks for ptxas on PATH before it looks in its data directory.
    tools = ROOT + "/libexec/cuda"
    if os.path.isdir(tools) and not ptxas_is_too_new:
        folders = os.environ.get("PATH", "/usr/local/bin:/usr/bin:/bin").split(":")
        os.environ["PATH"] = ":".join([tools] + [folder for folder in folders if folder != tools])
    # With the largest cache that it allows, the driver compiles a framework's PTX only once.
    os.environ.setdefault("CUDA_CACHE_MAXSIZE", "4294967296")
    # JAX writes CUDA_ROOT, which sites' modules set, over XLA's data directory.
    if name == "jax" and facts.XLA_VARIABLE:
        os.environ.pop("CUDA_ROOT", None)
    # PyTorch would give Triton the libdevice under CUDA_HOME, beside nvcc, or in /usr/local/cuda.
    libdevice = ROOT + "/nvvm/libdevice/libdevice.10.bc"
    if name == "torch" and os.path.exists(libdevice):
        _offer("TRITON_LIBDEVICE_PATH", libdevice)
    if name == "triton":
        _show_triton_the_driver()
    if name in facts.LINKS_DRIVER.split():
        _load_driver_or_stand_in(name)
