"""Reads lines of "PROJECT FILE INDEX". Where the file's Requires-Python excludes the Python in the
argument, it prints a constraint against each release of the project that states the same.

pip's session reaches the index, with the user's proxy, certificates and login.
"""

import html
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import unquote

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
    text = session.get(page, headers={"Accept": "text/html"}).text
    anchors = {
        unquote(name): anchor
        for anchor, name in re.findall(r'<a((?:[^>"]|"[^"]*")*)>\s*([^<\s]+)', text)
    }
    if not excludes_target(anchors.get(file, "")):
        return ""
    stated = re.findall(r'data-requires-python="[^"]*"', anchors[file])[0]
    versions = {
        re.split(r"-|\.(?:tar|tgz|zip)", name[len(project) + 1 :])[0]
        for name, anchor in anchors.items()
        if stated in anchor
    }
    return project + ",".join(f"!={version}" for version in sorted(versions)) + "\n"


command: Any = create_command("download")
with command.main_context(), ThreadPoolExecutor(10) as pool:
    shared = command.get_default_session(command.parse_args([])[0])
    print(*pool.map(lambda line: find_constraint(shared, line), sys.stdin), sep="", end="")
