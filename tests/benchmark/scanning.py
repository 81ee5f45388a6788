"""Times reading a project's imports, beside Python's own parser on the same files."""

import itertools
import sys
import sysconfig
import tempfile
from pathlib import Path

from support.case import TFBUNDLE

from benchmark.timing import measure, medians, report

PARSE = """import ast, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob('*.py'): ast.parse(path.read_bytes())"""


def fill(project, count):
    """Copies of the standard library's modules, all of which one script imports."""
    originals = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    names = [f"part{number // 100}.m{number}" for number in range(count)]
    for name, original in zip(names, itertools.cycle(originals)):
        path = project / f"{name.replace('.', '/')}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(original.read_bytes())
    (project / "train.py").write_text("".join(f"import {name}\n" for name in names))
    return sum(path.stat().st_size for path in project.rglob("*.py"))


def compare(folder, count):
    project = folder / "project"
    size = fill(project, count)
    ours = [TFBUNDLE, "new", folder / "lab", "-r", project, "--offline", "--force"]
    theirs, own = medians(
        lambda: measure([sys.executable, "-c", PARSE, project]),
        lambda: measure(ours, env={"TFBUNDLE_CACHE": folder / "store"}),
    )
    report(f"Reading {count} files", own, "ast.parse", theirs, None, note=f"{size >> 20} MiB")


def scanning():
    print("\n| Work | tfbundle | Peer | Ratio | Goal | Floor | Notes |\n" + "| --- " * 7 + "|")
    for count in (500, 5000):
        with tempfile.TemporaryDirectory() as name:
            compare(Path(name), count)
