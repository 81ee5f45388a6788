"""What a setup.py or a build backend can see while a project is read or locked."""

import json
import os
import shlex
import sys
import unittest

from support import packages
from support.case import run
from support.packages import wheel
from support.users import FIRST, as_root, tfbundle_as

from offline.test_old_sources import BACKEND, PYPROJECT, RELEASE, SourceCase

# _socket is used because tfbundle also disables the socket module, for kernels without namespaces.
REPORTER = """import _socket, json, os
connection = _socket.socket()
seen = dict(
    variables=dict(os.environ),
    home=os.listdir(os.path.expanduser("~")),
    is_online=connection.connect_ex(("127.0.0.1", {port})) == 0,
    user=os.getuid(),
)
connection.close()
with open({log!r}, "a") as log:
    print(json.dumps(seen), file=log)
"""


def has_namespaces():
    return run("unshare", "--user", "--net", "true", status=None).returncode == 0


class SandboxCase(SourceCase):
    def setUp(self):
        super().setUp()
        self.log = self.folder / "seen.log"
        self.log.touch()
        self.log.chmod(0o666)
        self.reporter = REPORTER.format(port=self.server.server_port, log=str(self.log))
        (self.folder / "home").mkdir()
        (self.folder / "home/.netrc").touch()
        self.env["HF_TOKEN"] = "hunter2"
        self.env["TFBUNDLE_PYPI_URL"] = self.server.url.replace("://", "://me:hunter2@") + "/simple"

    def source(self, tools=()):
        files = {
            "PKG-INFO": "Metadata-Version: 1.0\nName: plain\nVersion: 2.0\n",
            "pyproject.toml": PYPROJECT.format(json.dumps(tools)),
            "backend.py": "".join(f"import {tool}\n" for tool in tools)
            + self.reporter
            + BACKEND.format(name="plain", log=str(self.ran)),
        }
        return packages.sdist("plain", files, "2.0")

    def reports(self):
        return [json.loads(line) for line in self.log.read_text().splitlines()]

    def assertSandboxed(self):
        self.assertTrue(self.reports())
        for seen in self.reports():
            self.assertNotIn("hunter2", json.dumps(seen["variables"]))
            self.assertEqual([], seen["home"])
            self.assertEqual(not has_namespaces(), seen["is_online"])


class ReadingAProject(SandboxCase):
    NEW = ("new", "lab", "-r", "paper", "--no-framework", "--offline")

    def setUp(self):
        super().setUp()
        (self.folder / "paper").mkdir()
        (self.folder / "paper/setup.py").write_text(
            self.reporter + "import setuptools\nsetuptools.setup(install_requires=['needed'])\n"
        )

    def test_the_reporter_sees_everything_without_the_sandbox(self):
        run(sys.executable, "-c", self.reporter, env=self.env)
        [seen] = self.reports()
        self.assertEqual((True, [".netrc"]), (seen["is_online"], seen["home"]))

    def test_setup_py_runs_in_the_sandbox(self):
        self.tfbundle(*self.NEW)
        self.assertSandboxed()
        self.assertIn("needed", (self.folder / "lab.json").read_text())

    def test_python_may_be_a_wrapper_that_needs_the_users_variables(self):
        wrapper = self.folder / "programs/python3"
        wrapper.unlink()
        wrapper.write_text('#!/bin/sh\nexec "$CHOSEN_PYTHON" "$@"\n')
        wrapper.chmod(0o755)
        self.tfbundle(*self.NEW, env={"CHOSEN_PYTHON": sys.executable})
        self.assertSandboxed()

    @as_root
    def test_an_ordinary_user_gets_the_same_and_stays_that_user(self):
        os.chown(self.folder, FIRST, FIRST)
        tfbundle_as(self, FIRST, *self.NEW, env={"PATH": "/usr/bin:/bin"})
        self.assertSandboxed()
        self.assertEqual([FIRST], [seen["user"] for seen in self.reports()])

    @unittest.skipUnless(has_namespaces(), "namespaces are forbidden here in every test")
    def test_where_namespaces_are_forbidden_the_rest_still_holds(self):
        script = 'echo 0 >/proc/sys/user/max_net_namespaces; exec "$@"'
        before = ("unshare", "--map-root-user", "sh", "-ec", script, "sh")
        tfbundle_as(self, None, *self.NEW, before=before)
        [seen] = self.reports()
        self.assertEqual((True, []), (seen["is_online"], seen["home"]))
        self.assertNotIn("hunter2", json.dumps(seen))


class Locking(SandboxCase):
    def test_the_backend_that_uv_starts_runs_in_the_sandbox(self):
        self.offer(self.source())
        self.assertIn("needed", self.lock(conda=self.conda, pip=["plain"]))
        self.assertSandboxed()

    def test_so_does_the_pth_file_of_a_build_requirement(self):
        self.offer(wheel("tool", {"tool.py": self.reporter, "tool.pth": "import tool\n"}))
        self.offer(self.source(["tool"]))
        self.assertIn("needed", self.lock(conda=self.conda, pip=["plain"]))
        self.assertSandboxed()

    def test_pip_runs_no_archive_that_it_finds_in_a_folder(self):
        index = self.folder / "simple"
        for package in (self.source(), *self.tools):
            page = index / package.name / "index.html"
            page.parent.mkdir(parents=True)
            (page.parent / package.file).write_bytes(package.data)
            entry = (
                f'<a href="{package.file}#sha256={package.sha256}" data-size="{len(package.data)}">'
            )
            page.write_text(f"{entry}{package.file}</a>")
        self.env["TFBUNDLE_PYPI_URL"] = index.as_uri()
        self.assertIn("needed", self.lock(conda=self.conda, pip=["plain"]))
        self.assertSandboxed()


class TheStoresPython(SourceCase):
    def test_an_interrupted_lock_leaves_it_for_other_commands(self):
        self.offer_source("fast", "src/fast.c")
        self.lock(conda=self.conda, pip=["fast"])
        [reader] = self.store.glob(f"solver/*/python-{RELEASE}")
        python, real = reader / "bin/python", shlex.quote(str(reader / "bin/real"))
        python.rename(reader / "bin/real")
        interrupt = 'case "$*" in *build_meta,*) kill -INT "$PPID"; exec sleep 60 ;; esac'
        python.write_text(f'#!/bin/sh\n{interrupt}\nexec {real} "$@"\n')
        python.chmod(0o755)
        (self.folder / "lab.lock.json").unlink()
        run("rm", "-r", reader.parent / "uv")
        self.assertIn("interrupted", self.tfbundle("lock", "lab.json", status=-2).stderr)
        self.assertTrue((reader / "bin/real").exists())
