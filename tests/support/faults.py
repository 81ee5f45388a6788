"""Makes tfbundle meet a bad file system. tests/doubles/faults.c is the other half."""

import atexit
import functools
import shutil
import subprocess
import tempfile
from pathlib import Path

from support.case import ROOT, SANITIZERS


@functools.cache
def library():
    folder = Path(tempfile.mkdtemp(prefix="tfbundle-faults-"))
    atexit.register(shutil.rmtree, folder)
    folder.chmod(0o755)
    command = ["cc", "-shared", "-fPIC", "-O1", "-D_GNU_SOURCE", "-U_FORTIFY_SOURCE"]
    subprocess.run(
        [*command, "-o", folder / "faults.so", ROOT / "tests/doubles/faults.c"], check=True
    )
    return folder / "faults.so"


def lacking(*features, **more):
    asan = SANITIZERS["ASAN_OPTIONS"] + ":verify_asan_link_order=0"
    lacks = f" {' '.join(features)} "
    return {"LD_PRELOAD": library(), "ASAN_OPTIONS": asan, "FAULT_LACKS": lacks, **more}


def failing(call, errno, *features):
    """An `errno` of 0 kills the process at that call."""
    return lacking(*features, FAULT_AT=call, FAULT_ERRNO=errno)


def calls_of(case, *arguments, features=()):
    """The names of the calls by which this command changes files."""
    log = library().with_name("log")
    case.tfbundle(*arguments, env=lacking(*features, FAULT_LOG=log))
    return log.read_text().split()


def hidden_in(folder):
    return [str(path) for path in folder.rglob(".*.tfbundle-*")]
