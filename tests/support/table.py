"""Reads the tables in recipes/table."""

import json
import re

from support.case import ROOT


def read_table(name):
    return json.loads(re.sub(r"(?m)^ *//.*", "", (ROOT / "recipes/table" / name).read_text()))


TABLE = read_table("stacks.json")


def rows():
    return [(framework, row) for framework, entry in TABLE.items() for row in entry["stacks"]]
