"""Records a release for tests/offline/test_compatibility.py. README.md says how to run it."""

import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support import released
from support.probing import ProbeCase

kind, output = sys.argv[1:]
case = ProbeCase()
case.setUp()
try:
    found = {
        "interface": released.interface,
        "stored": released.stored_files,
        "solved": released.solved_files,
        "outputs": released.outputs,
    }[kind](case)
finally:
    case.doCleanups()
lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in found.items()]
Path(output).write_text("{\n" + ",\n".join(lines) + "\n}\n")
