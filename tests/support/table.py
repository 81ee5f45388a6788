"""Reads recipes/table/stacks.json."""

import json
import re

from support.case import ROOT

TABLE = json.loads(re.sub(r"(?m)^//.*", "", (ROOT / "recipes/table/stacks.json").read_text()))


def rows():
    return [(framework, row) for framework, entry in TABLE.items() for row in entry["stacks"]]
