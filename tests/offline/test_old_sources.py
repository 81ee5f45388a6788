"""Locking a source archive that must be run before its requirements are known."""

import json
import shlex
import shutil
import sys

from support import packages
from support.machine import MACHINE
from support.packages import wheel

from offline.test_lock import LockCase

RELEASE = "{}.{}".format(*sys.version_info)
PYPROJECT = '[build-system]\nrequires = {}\nbuild-backend = "backend"\nbackend-path = ["."]\n'
BACKEND = """import os, socket, sys

def prepare_metadata_for_build_wheel(folder, config_settings=None):
    try:
        socket.getaddrinfo("127.0.0.1", 80)
        network = "online"
    except OSError:
        network = "offline"
    with open({log!r}, "a") as log:
        print({name!r}, network, sys.prefix, file=log)
    info = "{name}-2.0.dist-info"
    os.mkdir(os.path.join(folder, info))
    with open(os.path.join(folder, info, "METADATA"), "w") as file:
        file.write("Metadata-Version: 2.1\\nName: {name}\\nVersion: 2.0\\nRequires-Dist: needed\\n")
    return info
"""


class SourceCase(LockCase):
    """The host's Python is the target's."""

    def setUp(self):
        super().setUp()
        self.ran, self.uv_log = self.folder / "ran.log", self.folder / "uv.log"
        programs = self.folder / "programs"
        programs.mkdir()
        (programs / "python3").symlink_to(sys.executable)
        log, uv = shlex.quote(str(self.uv_log)), shlex.quote(shutil.which("uv"))
        (programs / "uv").write_text(f'#!/bin/sh\necho "$*" >>{log}\nexec {uv} "$@"\n')
        (programs / "uv").chmod(0o755)
        self.env["PATH"] = f"{programs}:{self.env['PATH']}"
        tools = {"setuptools/__init__.py": "setup = None", "setuptools/build_meta.py": ""}
        self.tools = [wheel("setuptools", tools), wheel("wheel", {"wheel.py": ""}, "0.1")]
        self.tools.append(wheel("needed", {}))
        self.offer(*self.tools, packages.python_double(f"{RELEASE}.0"))
        self.conda = [f"python={RELEASE}"]

    def offer_source(self, name, *more, tools=()):
        files = {
            "PKG-INFO": f"Metadata-Version: 1.0\nName: {name}\nVersion: 2.0\n",
            "pyproject.toml": PYPROJECT.format(json.dumps(tools)),
            "backend.py": "".join(f"import {tool}\n" for tool in tools)
            + BACKEND.format(name=name, log=str(self.ran)),
            **dict.fromkeys(more, ""),
        }
        self.offer(packages.sdist(name, files, "2.0"))

    def readings(self):
        lines = self.ran.read_text().splitlines() if self.ran.exists() else []
        return {tuple(line.split(" ", 2)) for line in lines}


class Reading(SourceCase):
    def test_a_plain_archive_is_read_offline_in_the_first_run_of_uv(self):
        self.offer_source("plain")
        self.assertEqual(
            {"plain": "2.0", "needed": "1.0"}, self.versions(conda=self.conda, pip=["plain"])
        )
        [reader] = self.store.glob(f"solver/*/python-{RELEASE}")
        self.assertEqual({("plain", "offline", str(reader))}, self.readings())
        runs = self.uv_log.read_text().splitlines()
        self.assertEqual(
            1, sum("--output-file pylock" in run and "--no-deps" not in run for run in runs)
        )
        self.assertNotIn("Installing Python", self.said.stderr)

        # A purge, or another host, may leave the store's Python unable to start.
        (reader / "bin/python").unlink()
        shutil.rmtree(reader.parent / "uv")
        (self.folder / "lab.lock.json").unlink()
        self.tfbundle("lock", "lab.json")
        files = json.loads((self.folder / "lab.lock.json").read_text())["files"]
        self.assertIn("needed", [file["name"] for file in files])
        self.assertTrue((reader / "bin/python").exists())

    def test_an_archive_that_can_be_avoided_is_never_run(self):
        tag = "cp{0}{1}-cp{0}{1}-".format(*sys.version_info) + f"manylinux2014_{MACHINE}"
        self.offer_source("fast", "src/fast.c")
        self.offer_source("Un_Wanted")
        self.offer(wheel("fast", {}, tag=tag), wheel("top", {}, requires=["un-wanted"]))
        found = self.versions(conda=self.conda, pip=["fast", "top"], omit={"un.wanted": "unused"})
        self.assertEqual({"fast": "1.0", "top": "1.0"}, found)
        self.assertEqual(set(), self.readings())

    def test_a_compiled_archive_with_no_wheel_is_still_read(self):
        self.offer_source("fast", "src/fast.c")
        self.assertIn("needed", self.lock(conda=self.conda, pip=["fast"]))

    def test_an_archive_gets_its_own_build_requirements_and_still_no_network(self):
        self.offer(wheel("tool", {"tool.py": ""}))
        self.offer_source("plain", tools=["tool"])
        self.assertIn("needed", self.lock(conda=self.conda, pip=["plain"]))
        self.assertEqual({"offline"}, {network for _, network, _ in self.readings()})
