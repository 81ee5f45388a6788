"""pip starts with this, so that it downloads a source archive and stops before it runs any of it.

TFBUNDLE_KEEP is the path that the archive goes to. Its last part is the archive's own name.
"""

import glob
import os
import shutil
import sys
import tempfile

WANTED = os.environ["TFBUNDLE_KEEP"]


def keep(event: str, arguments: object) -> None:
    if event != "subprocess.Popen":
        return
    parts = (glob.escape(tempfile.gettempdir()), "pip-*", glob.escape(os.path.basename(WANTED)))
    for path in glob.glob(os.path.join(*parts)):
        shutil.copy(path, WANTED)
        os._exit(0)


sys.addaudithook(keep)
