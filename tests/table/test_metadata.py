"""Holds the tables against what the real index says, through uv. Nothing is installed."""

import datetime
import json
import os
import re
import subprocess
import sys

import tomllib
from support.case import Case
from support.table import rows

# The table of companions says nothing more than the release's own extra of this name.
EXTRAS = {"tensorflow-addons": "[tensorflow]", "tensorflow-probability": "[tf]"}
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
            if found := self.solve([line], f"3.{minor}", *options, unread=[name]):
                urls = " ".join(wheel["url"] for wheel in found[name]["wheels"])
                return {
                    int(m) for m in re.findall(r"-cp3(\d+)-cp3\d+m?-[\w.]*linux\w*_x86_64", urls)
                }
        return set()

    def test_a_row_names_exactly_the_pythons_that_have_wheels(self):
        for framework, row in rows():
            if "released" not in row:
                continue
            with self.subTest(f"{framework} {row['version']}"):
                pinned = self.draft(f"--{framework}", row["version"])["framework_version"]
                shown = self.tfbundle("show", "lab.json", "--json").stdout
                name = {"jax": "jaxlib"}.get(framework, framework)
                if "tensorflow-gpu==" in shown:
                    name = "tensorflow-gpu"
                ends = [int(end.split(".")[1]) for end in row["python"].split("-")]
                found = self.with_wheels(f"{name}=={pinned}", ends[0])
                for python, patch in row.get("last_for_python", {}).items():
                    minor = int(python.split(".")[1])
                    self.assertNotIn(minor, found)
                    found |= {minor} & self.with_wheels(f"{name}=={patch}", minor)
                self.assertEqual(list(range(ends[0], ends[-1] + 1)), sorted(found))
