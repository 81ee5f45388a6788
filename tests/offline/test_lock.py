"""`tfbundle lock`, with the real solvers against the loopback server."""

import json
import os

from support import packages
from support.case import Case, needs
from support.packages import conda, wheel


@needs("uv", "micromamba", "pip3")
class Lock(Case):
    def setUp(self):
        super().setUp()
        self.env["PATH"] = os.environ["PATH"]
        self.env["PYENV_ROOT"] = os.environ.get("PYENV_ROOT")
        self.offer(packages.python_double("3.6.15"), conda("pip", {"share/pip": ""}))

    def offer(self, *offered):
        for package in offered:
            self.server.offer(package)

    def lock(self, status=0, **keys):
        (self.folder / "lab.json").write_text(json.dumps({"format": 1, **keys}))
        result = self.tfbundle("lock", "lab.json", status=status)
        if status:
            return result.stderr
        files = json.loads((self.folder / "lab.lock.json").read_text())["files"]
        return {file["name"]: file for file in files}

    def test_it_solves_for_the_target_and_the_lock_builds(self):
        fitting = wheel("fast", {"fast.py": ""}, "1.0", tag="cp36-cp36m-manylinux2014_x86_64")
        self.offer(
            fitting,
            wheel("fast", {"fast.py": ""}, "2.0", tag="cp36-cp36m-manylinux_2_28_x86_64"),
            wheel("fast", {"fast.py": ""}, "3.0", tag="cp311-cp311-manylinux2014_x86_64"),
            wheel("top", {"top.py": ""}, requires=["fast", 'absent; python_version > "3.7"']),
            conda("gpu", {"share/1": ""}, "1", depends=["__cuda >=9,<10", "__glibc >=2.17"]),
            conda("gpu", {"share/2": ""}, "2", depends=["__glibc >=2.28"]),
        )
        keys = {"cuda": "9.0", "optional": {"nvvm/libdevice": "unused"}}
        files = self.lock(conda=["python=3.6", "gpu"], pip=["top"], **keys)
        self.assertEqual({"python", "pip", "gpu", "fast", "top"}, set(files))
        self.assertEqual(fitting.lock_entry(license="MIT"), files["fast"])
        self.assertEqual("1", files["gpu"]["version"])
        self.assertNotIn("127.0.0.1", json.dumps(files))
        self.build()
        self.assertTrue((self.bundle / "lib/python3.6/site-packages/fast.py").exists())

    def test_no_project_comes_from_both_registries(self):
        self.offer(
            conda("six", {"site-packages/six.py": ""}, "1.0", depends=["python"]),
            conda("uses-six", {"share/u": ""}, depends=["six"]),
            wheel("six", {"six.py": ""}, "1.0"),
            wheel("six", {"six.py": "new"}, "2.0"),
            wheel("top", {"top.py": ""}, requires=["six"]),
        )
        six = self.lock(conda=["python", "uses-six"], pip=["top"])["six"]
        self.assertEqual(("conda", "1.0"), (six["kind"], six["version"]))
        six = self.lock(conda=["python", "uses-six"], pip=["top", "six>=2"])["six"]
        self.assertEqual(("wheel", "2.0"), (six["kind"], six["version"]))
        self.assertIn("both", self.lock(conda=["python", "six"], pip=["six"], status=1))

    def test_an_omitted_package_is_left_out(self):
        self.offer(wheel("big", {"big.py": ""}), wheel("top", {"top.py": ""}, requires=["big"]))
        files = self.lock(conda=["python"], pip=["top"], omit={"Big": "supplied otherwise"})
        self.assertEqual({"python", "pip", "top"}, set(files))

    def test_a_failed_solve_quotes_the_solver_and_keeps_the_old_lock(self):
        self.lock(conda=["python"])
        before = (self.folder / "lab.lock.json").read_text()
        self.assertIn("nonesuch", self.lock(conda=["nonesuch"], status=1))
        self.assertIn("nonesuch", self.lock(conda=["python"], pip=["nonesuch"], status=1))
        self.assertEqual(before, (self.folder / "lab.lock.json").read_text())


class WithoutSolvers(Case):
    def test_a_recipe_of_plain_files_needs_none(self):
        self.recipe(packages.tarball("a", {"share/a": "a"})).with_suffix(".lock.json").unlink()
        self.tfbundle("lock", "lab.json", env={"PATH": self.files})
        self.build()
        self.assertEqual("a", (self.bundle / "share/a").read_text())

    def test_a_missing_solver_is_named(self):
        (self.folder / "lab.json").write_text('{"format": 1, "conda": ["python"]}')
        result = self.tfbundle("lock", "lab.json", env={"PATH": self.files}, status=1)
        self.assertIn("needs micromamba", result.stderr)
