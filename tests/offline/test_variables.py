"""The table of TFBUNDLE_* variables is complete, and the pages made from it are current."""

import json
import re
import sys
from fnmatch import fnmatch

from support.case import ROOT, Case, run

TABLE = json.loads((ROOT / "recipes/table/variables.json").read_text())


def names_in(*patterns):
    paths = [path for pattern in patterns for path in ROOT.glob(pattern) if path.is_file()]
    text = "".join(path.read_text(errors="replace") for path in paths if path.suffix != ".pyc")
    # The first is a macro of C.
    return set(re.findall(r"\bTFBUNDLE_[A-Z][A-Z0-9_]*", text)) - {"TFBUNDLE_VERSION"}


class Variables(Case):
    def test_the_table_and_the_source_have_the_same_names(self):
        rows = [*TABLE["users"], *TABLE["internal"]]
        used = names_in("builder/**/*", "runtime-check/**/*")
        self.assertEqual([], [name for name in used if not any(fnmatch(name, r) for r in rows)])
        self.assertEqual([], [row for row in rows if not any(fnmatch(n, row) for n in used)])

    def test_the_page_is_current(self):
        page = run(sys.executable, ROOT / "tools/variables_page.py").stdout
        self.assertEqual(page, (ROOT / "docs/variables.md").read_text())

    def test_the_man_page_has_the_users_variables_alone(self):
        self.tfbundle("manual", "pages")
        page = (self.folder / "pages/tfbundle.1").read_text()
        self.assertEqual(list(TABLE["users"]), re.findall(r"(?m)^\.B (TFBUNDLE_\w+)$", page))
