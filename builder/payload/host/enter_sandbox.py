"""uv runs a source archive's backend with all of its own variables, the index's login among them.

So this starts that Python again, in the sandbox of builder/base/sandbox.h. It is put on PYTHONPATH
as `encodings`, which Python imports before any build requirement's .pth file can run, and as
`sitecustomize`, for a Python that has `encodings` built in. Only built-in modules work this early.
"""

import _io
import posix
import sys

PASSED_ON = (
    b"PYTHONDONTWRITEBYTECODE",
    b"PYTHONIOENCODING",
    b"PYTHONNOUSERSITE",
    b"TFBUNDLE_REFUSED",
    b"TFBUNDLE_MOCKS",
    b"TMPDIR",
    b"VIRTUAL_ENV",
)
variables = posix.environ
program, scratch = variables[b"TFBUNDLE_PROGRAM"], variables[b"TFBUNDLE_SCRATCH"]
command = [program, b"--run-in-sandbox", scratch, b"PYTHONPATH=" + scratch]
command += [name + b"=" + variables[name] for name in PASSED_ON if name in variables]
with _io.FileIO("/proc/self/cmdline") as file:
    arguments = file.readall().split(b"\0")[1:-1]
posix.execv(program, (*command, sys.executable, *arguments))
