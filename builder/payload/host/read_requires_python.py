"""Reads lines of "PROJECT FILE INDEX". Where the file's Requires-Python excludes the Python in the
argument, it prints a constraint against each release of the project that states the same.

pip's session reaches the index, with the user's proxy, certificates and login.
"""

import html
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from pip._internal.commands import create_command
from pip._vendor.packaging.specifiers import InvalidSpecifier, SpecifierSet


def excludes_target(anchor: str) -> bool:
    stated = re.search(r'data-requires-python="([^"]*)"', anchor)
    try:
        allowed = SpecifierSet(html.unescape(stated[1]) if stated else "")
    except InvalidSpecifier:
        return False
    # Whoever writes "<=3.10" means every 3.10.x.
    return sys.argv[1] not in allowed and sys.argv[1].rpartition(".")[0] not in allowed


def find_constraint(session: Any, line: str) -> str:
    project, file, index = line.split()
    page = f"{index.rstrip('/')}/{project}/" + "index.html" * index.startswith("file:")
    answer = session.get(page, headers={"Accept": "text/html"})
    answer.raise_for_status()
    text = answer.content.decode(errors="replace")
    end = text.find(f">{file}<")
    anchor = text[text.rfind("<a ", 0, end) : end] if end > 0 else ""
    if not excludes_target(anchor):
        return ""
    stated = re.findall(r'data-requires-python="[^"]*"', anchor)[0]
    versions = {
        re.split(r"-|\.(?:tar|tgz|zip)", name[len(project) + 1 :])[0]
        for name in re.findall(re.escape(stated) + "[^>]*>([^<]+)", text)
    }
    return project + ",".join(f"!={version}" for version in sorted(versions)) + "\n"


command: Any = create_command("download")
with command.main_context(), ThreadPoolExecutor(10) as pool:
    shared = command.get_default_session(command.parse_args(["--no-cache-dir"])[0])
    print(*pool.map(lambda line: find_constraint(shared, line), sys.stdin), sep="", end="")
