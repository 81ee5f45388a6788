"""Holds the tables against what the real index says, through uv. Nothing is installed."""

import datetime
import itertools
import json
import os
import re
import subprocess
import sys

import tomllib
from packaging.specifiers import SpecifierSet
from support.case import Case
from support.table import read_table, rows

NEWEST_PYTHON = 14  # No bundle has been tried with a later 3.x.
PYTHONS = ("3.7.99", "3.10", "3.12")
# For each Python, these releases are far from those that the table pairs with its companions.
FAR = {
    "tensorflow": {"3.7.99": "2.11.0", "3.10": "2.21.0", "3.12": "2.21.0"},
    "torch": {"3.7.99": "1.13.1", "3.10": "2.14.0", "3.12": "2.14.0"},
    "jax": {"3.7.99": "0.3.25", "3.10": "0.6.2", "3.12": "0.7.2"},
}
NEAR = datetime.timedelta(days=240)


class Metadata(Case):
    def solve(self, lines, python, *options, unread=()):
        """The packages by name, or None. The `unread` ones are taken to require nothing."""
        settings = self.folder / "uv.toml"
        settings.write_text("".join(f'[[dependency-metadata]]\nname = "{n}"\n' for n in unread))
        command = ["uv", "pip", "compile", "-", "--format", "pylock.toml", "--no-build"]
        command += ["--python", sys.executable, "--python-version", python, *options]
        if unread:
            command += ["--config-file", settings]
        said = subprocess.run(
            command, input="\n".join(lines), text=True, capture_output=True, env=os.environ
        )
        self.messages = said.stderr
        if said.returncode:
            self.assertIn("No solution found", said.stderr)
            return None
        return {package["name"]: package for package in tomllib.loads(said.stdout)["packages"]}

    def draft(self, *arguments):
        said = self.tfbundle("new", "lab", *arguments, "--offline", "--force", "--json")
        return json.loads(said.stdout)


class Pythons(Metadata):
    def with_wheels(self, line, oldest, *options):
        """uv lists only the wheels from the Python that it is given on."""
        name = line.split("=")[0]
        options += ("--universal", "--no-deps")
        for minor in range(max(5, oldest - 1), oldest + 2):
            if found := self.solve([line], f"3.{minor}.99", *options, unread=[name]):
                urls = " ".join(wheel["url"] for wheel in found[name]["wheels"])
                return {
                    int(m) for m in re.findall(r"-cp3(\d+)-cp3\d+m?-[\w.]*linux\w*_x86_64", urls)
                }
        return set()

    def test_a_row_names_exactly_the_pythons_that_have_wheels(self):
        wrong = {}
        for framework, row in rows():
            if "released" not in row:
                continue
            pinned = self.draft(f"--{framework}", row["version"])["framework_version"]
            name = {"jax": "jaxlib"}.get(framework, framework)
            if "tensorflow-gpu==" in self.tfbundle("show", "lab.json", "--json").stdout:
                name = "tensorflow-gpu"
            ends = [int(end.split(".")[1]) for end in row["python"].split("-")]
            found = self.with_wheels(f"{name}=={pinned}", ends[0])
            for python, patch in row.get("last_for_python", {}).items():
                found |= {int(python.split(".")[1])} & self.with_wheels(f"{name}=={patch}", ends[0])
            found = sorted(minor for minor in found if minor <= NEWEST_PYTHON)
            if found != list(range(ends[0], ends[-1] + 1)):
                wrong[f"{framework} {row['version']}"] = found
        self.assertEqual({}, wrong)


class Companions(Metadata):
    def first_release(self, name, start, end):
        """The oldest release with a wheel in that span, and a Python that it has one for."""
        span = f"{name}>={start}" + (f",<{end}" if end else "")
        options = ("--no-deps", "--resolution=lowest", "--python-platform=x86_64-manylinux_2_28")
        # Only an exact pin finds a release that was yanked.
        for line, python in itertools.product((span, f"{name}=={start}"), PYTHONS):
            if packages := self.solve([line], python, *options):
                return packages[name], python
        return self.fail(f"{span} has no wheel")

    def test_each_row_is_for_silent_releases_and_names_the_framework_of_their_time(self):
        wrong = []
        for framework, companions in read_table("names.json")["silent_companions"].items():
            stacks = [row for name, row in rows() if name == framework and "released" in row]
            for name, spans in companions.items():
                for start, end in zip(spans, [*list(spans)[1:], None]):
                    package, python = self.first_release(name, start, end)
                    # Metadata that pins the framework cannot be met by a release of another time.
                    lines = [
                        f"{name}=={package['version']}",
                        f"{framework}=={FAR[framework][python]}",
                    ]
                    self.solve(lines, python, unread=[framework])
                    is_silent = not re.search(f"depends? on {framework}[=<>]", self.messages)
                    if is_silent != bool(spans[start]):
                        wrong.append(f"{name} {package['version']}: silent is {is_silent}")
                    if spans[start] in (None, "="):
                        continue
                    allowed = SpecifierSet(re.sub(r"(.*)\+$", r"==\1.*", spans[start]))
                    first = min(datetime.date.fromisoformat(row["released"]) for row in stacks)
                    day = max(first, package["wheels"][0]["upload-time"].date())
                    if not any(
                        row["version"] in allowed
                        and abs(datetime.date.fromisoformat(row["released"]) - day) <= NEAR
                        for row in stacks
                    ):
                        wrong.append(f"{name} {package['version']}: no {allowed} near {day}")
        self.assertEqual([], wrong)
