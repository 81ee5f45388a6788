"""Reads a project's files, and keeps each finding with its file and line."""

import codecs
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import tomllib

SIZE_LIMIT_BYTES = 16 << 20
Table = dict[str, Any]
Lines = list[tuple[str, str]]  # Each is a place, and a line in the syntax of requirements.txt.
WORD = re.compile(r"[\w.-]+")
OTHER_HARDWARE = re.compile(r"cpu|rocm|mac|tpu|npu|xpu")
PASTED = {"\xa0": "a no-break space", "\u201c": "a curly quote", "```": "a Markdown fence"}
# tomllib needs quadratic time and memory for such a key.
DEEP_KEY = re.compile(r"""(?m)^[ \t\[]*(?:(?:[\w-]+|"[^"\n]*"|'[^'\n]*')[ \t]*\.[ \t]*){100}""")


class Unreadable(Exception):
    """Its text names the file, the line and the cause."""


def normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def project_of(line: str) -> str:
    return normal(re.split(r"[^\w.-]", line.strip(), maxsplit=1)[0])


def split_marker(line: str) -> tuple[str, str]:
    head, *marker = re.split(r"\s;|;\s" if "://" in line else ";", line, maxsplit=1)
    return head.strip(), "".join(marker).strip()


def with_marker(line: str, *markers: str | None) -> str:
    line, own = split_marker(line)
    given = [marker.strip() for marker in (own, *markers) if marker and marker.strip()]
    joined = " and ".join(f"({marker})" if len(given) > 1 else marker for marker in given)
    return f"{line} ; {joined}" if given else line


def without_extras(marker: str | None, wanted: list[str]) -> str | None:
    """The extras and groups are settled by now, so each test of one becomes true or false."""

    def settle(test: re.Match[str]) -> str:
        holds = (normal(test["extra"] or test["part"]) in wanted) != (test["sign"] == "!")
        return f"os_name {'==' if holds else '!='} 'posix'"

    old = r"""extra\s*(?P<sign>[=!])=\s*['"](?P<extra>[\w.-]+)['"]"""
    new = r"""['"](?P<part>[\w.-]+)['"] in (extras|dependency_groups)"""
    return marker and re.sub(f"{old}|{new}", settle, marker)


def git_line(name: str, url: str, revision: str | None, subdirectory: str | None) -> str:
    if "://" not in url and not url.startswith(("/", ".")):
        url = "ssh://" + url.replace(":", "/", 1)
    line = f"{name} @ git+{url.removeprefix('git+')}" + (f"@{revision}" if revision else "")
    return line + (f"#subdirectory={subdirectory}" if subdirectory else "")


def table_line(name: str, entry: Table, specifier: str = "") -> str:
    """Poetry, Pipenv and uv describe a source with much the same keys."""
    name += f"[{','.join(entry['extras'])}]" if entry.get("extras") else ""
    if "git" in entry:
        revision = next(
            (entry[key] for key in ("rev", "ref", "tag", "branch") if key in entry), None
        )
        return git_line(name, entry["git"], revision, entry.get("subdirectory"))
    url = entry.get("path") or entry.get("url") or entry.get("file")
    return f"{name} @ {url}" if url else name + specifier


@dataclass
class File:
    path: Path
    label: str  # Messages call it this.
    text: str = field(init=False)

    def __post_init__(self) -> None:
        if not self.path.is_file():
            raise Unreadable(f"{self.label} is no regular file")
        if self.path.stat().st_size > SIZE_LIMIT_BYTES:
            raise Unreadable(f"{self.label} is larger than the limit of 16 MiB")
        data = self.path.read_bytes()
        is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = data.decode("utf-16" if is_wide else "utf-8", "replace")
        self.text = re.sub(r"\r\n?", "\n", text.lstrip("\ufeff"))

    def beside(self, name: str) -> "File | None":
        path = self.path.parent / name
        return (
            File(path, os.path.normpath(Path(self.label).parent / name)) if path.is_file() else None
        )

    @cached_property
    def toml(self) -> Table:
        too_deep = f"{self.label} is nested deeper than the limit of 100 levels; correct that TOML"
        if DEEP_KEY.search(self.text):
            raise Unreadable(too_deep)
        try:
            return tomllib.loads(self.text)
        except RecursionError:
            raise Unreadable(too_deep) from None
        except tomllib.TOMLDecodeError as error:
            cause, _, where = str(error).partition(" (at ")
            numbers = re.findall(r"\d+", where) or [str(self.text.count("\n") + 1)]
            line = self.text.split("\n")[int(numbers[0]) - 1]
            cause += "".join(f", at {name}" for sign, name in PASTED.items() if sign in line)
            raise Unreadable(
                f"{self.label}:{':'.join(numbers)}: {cause}; correct that TOML"
            ) from None

    @cached_property
    def lines_by_word(self) -> dict[str, list[tuple[int, str]]]:
        index = defaultdict(list)
        for number, line in enumerate(self.text.lower().split("\n"), 1):
            # Most of a lock is lists of files, where no hint is looked for.
            for word in () if "sha256" in line else WORD.findall(line.partition("#")[0]):
                index[word].append((number, line))
        return index

    def place(self, *hints: str) -> str:
        """Gives the line of the first hint that the file holds, outside a comment. A line that
        starts with the hint is preferred."""
        for hint in map(str.lower, hints):
            words = WORD.findall(hint.partition("#")[0])
            lines = min((self.lines_by_word[word] for word in words), key=len, default=[])
            found = [(not line.startswith(hint), number) for number, line in lines if hint in line]
            if found:
                return f"{self.label}:{min(found)[1]}"
        return f"{self.label}:1"

    def locate(self, lines: Any, marker: str | None = None) -> Lines:
        if not isinstance(lines, list) or not all(isinstance(line, str) for line in lines):
            where = self.place("dependencies", "install_requires")
            raise Unreadable(f"{where}: the requirements must be a list of strings")
        return [
            (
                self.place(f'"{line}"', f"'{line}'", line, project_of(line)),
                with_marker(line, marker),
            )
            for line in (line.split(" #")[0].strip() for line in lines)
            if line and not line.startswith("#")
        ]


@dataclass
class Findings:
    wanted_extras: list[str]
    wanted_groups: list[str]
    is_main: bool  # The user named this project, and no requirement did.
    subdir: str  # This is conda's name for the wanted platform.
    name: str | None = None
    version: str | None = None
    is_package: bool = False  # The project can be installed.
    needs_setup: bool = False  # Only running setup.py would tell its requirements.
    needs_uv: bool = False  # The request has not said whether there is a uv to read its lock.
    extras: list[str] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    requirements: Lines = field(default_factory=list)
    constraints: Lines = field(default_factory=list)
    overrides: Lines = field(default_factory=list)
    omitted: Lines = field(default_factory=list)
    conda: Lines = field(default_factory=list)
    # Each of these is a place, and then a name and its value, or a line and its unselected extra.
    variables: list[tuple[str, str, str]] = field(default_factory=list)
    offered: list[tuple[str, str, str]] = field(default_factory=list)
    indexes: list[Table] = field(default_factory=list)
    index_strategy: str = "unsafe-best-match"
    warnings: list[tuple[str, str]] = field(default_factory=list)

    def require(self, file: File, lines: Any, marker: str | None = None) -> None:
        self.requirements += file.locate(lines, marker)

    def require_python(self, file: File, specifier: str | None) -> None:
        if specifier:
            self.requirements.append((file.place(specifier), f"python {specifier}"))

    def require_parts(self, file: File, lines: Any, marker: str | None = None) -> None:
        """A line that names the project itself selects more of its extras."""
        for line in lines:
            if self.name and project_of(line) == normal(self.name):
                more = map(normal, WORD.findall(line.partition("[")[2].partition("]")[0]))
                self.wanted_extras += [name for name in more if name not in self.wanted_extras]
            else:
                self.require(file, [line], marker)

    def offer_extras(self, file: File, extras: Table) -> None:
        """In setup.py, an extra's name may end in a marker, or be only a marker."""
        self.extras += [normal(name) for name in extras if ":" not in name]
        for extra in chain([""], self.wanted_extras):
            for key, lines in extras.items():
                name, _, marker = key.partition(":")
                if normal(name) == extra:
                    self.require_parts(file, lines, marker)
        for extra in sorted(extras, key=lambda name: not re.search(r"gpu|cuda|^cu\d", name)):
            if normal(extra) in self.extras and not OTHER_HARDWARE.search(extra):
                self.offered += [(*line, normal(extra)) for line in file.locate(extras[extra])]

    def want_default_groups(self, names: Iterable[str]) -> None:
        """A bundle is for running a project, so the group "dev" has to be asked for."""
        if self.is_main:
            self.wanted_groups += [name for name in map(normal, names) if name != "dev"]

    def add_index(self, file: File, url: str, role: str = "extra") -> None:
        """`role` is "extra", "default" or "links". The URL "pypi" means PyPI."""
        self.indexes.append({"place": file.place(url), "role": role, "url": url})

    def searched(self) -> list[str]:
        return [index["url"].rstrip("/") for index in self.indexes if "role" in index]

    def bind(self, place: str, name: str, url: str, marker: str | None = None) -> None:
        """Takes a package from one index alone, or with the URL "none" from no index."""
        self.indexes.append({"place": place, "url": url, "serves": with_marker(name, marker)})

    def redirect(self, place: str, line: str, marker: str | None = None) -> bool:
        """Gives a requirement the URL in `line` where `marker` holds, and keeps its extras and its
        own marker. Returns false if the package is not required."""
        name, url = project_of(line), line.partition(" @ ")[2]
        olds = [old for old in self.requirements if project_of(old[1]) == name]
        if not marker:
            self.requirements = [old for old in self.requirements if old not in olds]
        for _, old in olds:
            head, own_marker = split_marker(old)
            extras = "".join(re.findall(r"^[\w.-]+\s*(\[.*?\])", head))
            new = with_marker(f"{name}{extras} @ {url}", own_marker, marker)
            if not marker or " @ " not in old:
                self.requirements.append((place, new))
        if self.is_main and not olds:
            self.bind(place, name, "none", marker)
        return bool(olds)

    def reach(self, edges: Iterable[tuple[str, Iterable[str]]]) -> set[str]:
        """Returns the packages that the requirements lead to. Each edge is a package of a lock,
        with the names that it requires."""
        required: dict[str, list[str]] = defaultdict(list)
        for name, others in edges:
            required[normal(name)] += map(normal, others)
        names = [normal(self.name or ""), *(project_of(line) for _, line in self.requirements)]
        for name in names:
            names += required.pop(name, [])
        return set(names)

    def pin(self, pins: Lines, is_alone: bool) -> None:
        """Takes what a lock installs. Beside the project's own requirements its versions are
        constraints, and alone they are requirements."""
        counts = Counter(project_of(line) for _, line in pins)
        # A recipe takes a package from an index of its own only if it requires it by name.
        tied = {project_of(index.get("serves", "")) for index in self.indexes}
        tied -= {project_of(line) for _, line in self.requirements}
        for place, line in pins:
            if is_alone or (project_of(line) in tied and " @ " not in line):
                self.requirements.append((place, line))
            elif " @ " not in line:
                self.constraints.append((place, re.sub(r"^([\w.-]+)\[.*?\]", r"\1", line)))
            elif counts[project_of(line)] > 1 or not self.redirect(place, split_marker(line)[0]):
                self.requirements.insert(0, (place, line))
