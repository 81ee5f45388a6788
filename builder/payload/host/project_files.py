"""Reads a project's files, and keeps each finding with its file and line."""

import codecs
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomllib

SIZE_LIMIT_BYTES = 16 << 20
Table = dict[str, Any]


class Unreadable(Exception):
    """Its text names the file, the line and the cause."""


def normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def project_of(line: str) -> str:
    return normal(re.split(r"[^\w.-]", line.strip(), maxsplit=1)[0])


def with_marker(line: str, *markers: str | None) -> str:
    line, _, own = line.partition(" ;" if "://" in line else ";")
    given = [marker.strip() for marker in (own, *markers) if marker and marker.strip()]
    joined = " and ".join(f"({marker})" if len(given) > 1 else marker for marker in given)
    return f"{line.strip()} ; {joined}" if given else line.strip()


def git_line(name: str, url: str, revision: str | None, subdirectory: str | None) -> str:
    if "://" not in url and not url.startswith(("/", ".")):
        url = "ssh://" + url.replace(":", "/", 1)
    line = f"{name} @ git+{url.removeprefix('git+')}" + (f"@{revision}" if revision else "")
    return line + (f"#subdirectory={subdirectory}" if subdirectory else "")


@dataclass
class File:
    path: Path
    label: str  # Messages call it this.
    text: str = field(init=False)

    def __post_init__(self) -> None:
        if self.path.stat().st_size > SIZE_LIMIT_BYTES:
            raise Unreadable(f"{self.label} is larger than the limit of 16 MiB")
        data = self.path.read_bytes()
        is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = data.decode("utf-16" if is_wide else "utf-8", "replace")
        self.text = re.sub(r"\r\n?", "\n", text.lstrip("\ufeff"))

    def beside(self, name: str) -> "File | None":
        path = self.path.parent / name
        return File(path, str(Path(self.label).parent / name)) if path.is_file() else None

    def toml(self) -> Table:
        try:
            return tomllib.loads(self.text)
        except tomllib.TOMLDecodeError as error:
            cause, _, where = str(error).partition(" (at ")
            numbers = re.findall(r"\d+", where) or [str(self.text.count("\n") + 1)]
            raise Unreadable(
                f"{self.label}:{':'.join(numbers)}: {cause}; correct that TOML"
            ) from None

    def place(self, *hints: str) -> str:
        """Gives the line of the first hint that the file holds, outside a comment."""
        for hint in hints:
            found = re.search(rf"(?mi)^[^#\n]*?(?<![\w.-]){re.escape(hint)}(?![\w-])", self.text)
            if found:
                return f"{self.label}:{self.text.count(chr(10), 0, found.end()) + 1}"
        return f"{self.label}:1"


@dataclass
class Findings:
    wanted_extras: list[str]
    name: str | None = None
    version: str | None = None
    is_package: bool = False  # The project can be installed.
    needs_setup: bool = False  # Only running setup.py would tell its requirements.
    extras: list[str] = field(default_factory=list)
    # Each is a place, and a line in the syntax of requirements.txt.
    requirements: list[tuple[str, str]] = field(default_factory=list)
    constraints: list[tuple[str, str]] = field(default_factory=list)

    def require(self, file: File, lines: Any, marker: str | None = None) -> None:
        if not isinstance(lines, list) or not all(isinstance(line, str) for line in lines):
            where = file.place("dependencies", "install_requires")
            raise Unreadable(f"{where}: the requirements must be a list of strings")
        for line in lines:
            line = line.split(" #")[0].strip()
            if line and not line.startswith("#"):
                place = file.place(f'"{line}"', f"'{line}'", line, project_of(line))
                self.requirements.append((place, with_marker(line, marker)))

    def require_python(self, file: File, limits: str | None) -> None:
        if limits:
            self.requirements.append((file.place(limits), f"python {limits}"))

    def offer_extras(self, file: File, extras: Table) -> None:
        """An extra may name the project's others. In setup.py, its name may end in a marker."""
        self.extras += [normal(name) for name in extras if ":" not in name]
        wanted = ["", *map(normal, self.wanted_extras)]
        for extra in wanted:
            for key, lines in extras.items():
                name, _, marker = key.partition(":")
                for line in lines if normal(name) == extra else ():
                    if self.name and project_of(line) == normal(self.name):
                        more = re.findall(r"[\w.-]+", line.partition("[")[2].partition("]")[0])
                        wanted += [name for name in map(normal, more) if name not in wanted]
                    else:
                        self.require(file, [line], marker)

    def replace(self, name: str, place: str, line: str) -> None:
        """Gives a requirement another source, and keeps its extras and marker."""
        for index, (_, old) in enumerate(self.requirements):
            if project_of(old) == normal(name):
                extras = re.match(r"[\w.-]+\s*(\[.*?\])?", old)
                new = line.replace(" @ ", f"{extras and extras[1] or ''} @ ", 1)
                self.requirements[index] = (place, with_marker(new, old.partition(";")[2]))
