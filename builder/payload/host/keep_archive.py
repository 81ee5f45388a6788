"""pip starts with this, so that it downloads a source archive and stops before it runs any of it.

TFBUNDLE_KEEP is the path that the archive goes to. Its last part is the archive's own name. pip's
Python may be 3.6.
"""

import glob
import os
import shutil
import subprocess
import sys
import tempfile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

WANTED = os.environ["TFBUNDLE_KEEP"]
real_start = subprocess.Popen.__init__


def start(process: "Any", *arguments: "Any", **options: "Any") -> None:
    """Each step of a build starts Python. pip starts other programs too, such as keyring."""
    command = arguments[0] if arguments else options["args"]
    if sys.executable in command:
        parts = (glob.escape(tempfile.gettempdir()), "pip-*", glob.escape(os.path.basename(WANTED)))
        for path in glob.glob(os.path.join(*parts)):
            shutil.copy(path, WANTED)
        os._exit(0)
    real_start(process, *arguments, **options)


subprocess.Popen.__init__ = start  # type: ignore
