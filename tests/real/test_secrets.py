"""What a real setuptools is shown of the user's secrets, and what it leaves of them in a wheel."""

import json

from offline.test_sandbox import REPORTER, has_namespaces
from support import packages
from support.case import run

from real.test_python import SETUP, PythonCase


class Building(PythonCase):
    def test_setup_py_runs_in_the_sandbox(self):
        log = self.folder / "seen.log"
        reporter = REPORTER.format(port=self.server.server_port, log=str(log))
        self.recipe(packages.sdist("p", {"setup.py": SETUP.format(reporter, ""), "p.py": ""}))
        self.build(env={"HF_TOKEN": "hunter2"})
        seen = json.loads(log.read_text())
        self.assertNotIn("hunter2", json.dumps(seen))
        self.assertEqual(([], not has_namespaces()), (seen["home"], seen["is_online"]))

    def test_a_password_in_a_requirement_stays_out_of_the_wheel(self):
        extra = "extras_require={'more': ['q @ git+https://me:hunter2@git.invalid/q@v1']}"
        self.recipe(packages.sdist("p", {"setup.py": SETUP.format("", extra), "p.py": ""}))
        self.build()
        [metadata] = self.bundle.glob("lib/*/site-packages/p-1.0.dist-info/METADATA")
        self.assertRegex(metadata.read_text(), r"q ?@ git\+https://git.invalid/q@v1 ; extra")
        run("grep", "-r", "hunter2", self.bundle, status=1)
