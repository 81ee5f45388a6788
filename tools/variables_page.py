"""Prints docs/variables.md, from the table in recipes/table/variables.json."""

import json
from pathlib import Path

TABLE = Path(__file__).resolve().parents[1] / "recipes/table/variables.json"
PAGE = """\
# Environment variables

<!-- tools/variables_page.py prints this page. Edit recipes/table/variables.json. -->

| Variable | Meaning |
| --- | --- |
{users}

## Internal variables

tfbundle's own programs pass these to each other, so you may see them in `env`. Do not set or read
them: any release may change them.

| Variable | Holds |
| --- | --- |
{internal}"""


def rows(variables: dict[str, str]) -> str:
    return "\n".join(f"| `{name}` | {meaning} |" for name, meaning in variables.items())


table = json.loads(TABLE.read_text())
print(PAGE.format(users=rows(table["users"]), internal=rows(table["internal"])))
