"""The rules of the locking loop that settle what the two solvers cannot by themselves."""

import json
import shlex

from support import packages
from support.machine import MACHINE, SUBDIR
from support.packages import conda, wheel

from offline.test_projects import ProjectCase

PYTHON = ["python=3.8"]


class Conda(ProjectCase):
    def test_a_sharded_channel_gives_builds_that_need_a_patch_release(self):
        self.server.is_sharded = True
        self.offer(conda("tool", {}, "1.0", depends=["python >=3.6"]))
        self.offer(conda("tool", {}, "2.0", depends=["python >=3.8.1"]))
        self.assertEqual({"tool": "2.0"}, self.versions(conda=[*PYTHON, "tool"]))
        self.assertNotIn(f"/conda-forge/{SUBDIR}/repodata.json", dict(self.server.requests))

    def test_a_free_threaded_python_is_refused(self):
        python = conda("python", {}, "3.14.1")
        self.offer(python)
        record = self.server.records.pop(python.file) | {"build": "0_cp314t"}
        self.server.records["python-3.14.1-0_cp314t.tar.bz2"] = record
        self.assertSays(self.lock(conda=["python=3.14"], status=1), "free-threaded", "python=3.13")

    def test_a_package_whose_old_version_is_missing_still_comes_from_conda(self):
        self.offer(conda("font", {}, "2.0"), conda("plot", {}, "2.0"))
        self.offer(conda("plot", {}, "1.0", depends=["font 1.*"]))
        self.write({"environment.yml": "dependencies: [python=3.8, font, plot=1.0]"})
        self.assertEqual("conda", self.plan()["font"]["kind"])

    def test_a_missing_package_costs_an_exported_list_no_other_pin(self):
        self.offer(conda("tool", {}, "1.0"), conda("tool", {}, "2.0"))
        self.write({"environment.yml": "dependencies: [python=3.8, tool=1.0=h1_0, beta=1.0=h1_0]"})
        files = self.plan()
        self.assertEqual(("1.0", "wheel"), (files["tool"]["version"], files["beta"]["kind"]))

    def test_an_exported_list_that_keeps_conflicting_loses_its_versions_at_once(self):
        names = [f"tool{letter}" for letter in "abcdefghijkl"]
        for name in names:
            self.offer(conda(name, {}, "1.0", depends=[f"{name}-base 1.*"]), conda(name, {}, "2.0"))
            self.offer(conda(f"{name}-base", {}, depends=["python <3.7"]))
        lines = "".join(f"  - {name}=1.0=h1_0\n" for name in names)
        self.write({"environment.yml": f"dependencies:\n  - python=3.8\n{lines}"})
        files = self.plan("--verbose")
        self.assertEqual({"2.0"}, {files[name]["version"] for name in names})
        self.assertLessEqual(self.said.stderr.count("Rule: "), 3)


class PipsHelpers(ProjectCase):
    def setUp(self):
        super().setUp()
        self.offer(conda("pip", {}, "2.0", depends=["python", "setuptools"]))
        self.offer(conda("setuptools", {}, depends=["python"]))
        self.offer(wheel("lib", {}, requires=["setuptools"]))

    def test_condas_copy_stays_unless_a_pin_wants_another(self):
        for keys, kind, version in (
            ({"pip": ["lib"]}, "conda", "1.0"),
            ({"pip": ["lib"], "constraints": ["setuptools==2.0"]}, "wheel", "2.0"),
            ({"pip": ["alpha"], "overrides": ["setuptools==2.0"]}, "wheel", "2.0"),
        ):
            with self.subTest(keys):
                (self.folder / "lab.lock.json").unlink(missing_ok=True)
                found = self.lock(conda=PYTHON, format=3, **keys)["setuptools"]
                self.assertEqual((kind, version), (found["kind"], found["version"]))

    def test_verbose_shows_each_rule_and_command(self):
        self.lock("--verbose", conda=PYTHON, pip=["lib"], constraints=["setuptools==2.0"])
        self.assertSays(self.said.stderr, "Rule: take pip's helpers from PyPI")
        self.assertSays(self.said.stderr, "uv pip compile", "micromamba create")


class Causes(ProjectCase):
    def test_a_dispute_with_conda_does_not_hide_the_true_cause(self):
        self.offer(*(conda("alpha", {}, version, depends=["python"]) for version in ("1.0", "2.0")))
        self.offer(wheel("top", {}, requires=["alpha<2", "modern"]))
        self.offer(wheel("modern", {}, tag=f"cp38-abi3-manylinux_2_30_{MACHINE}"))
        keys = {"conda": [*PYTHON, "alpha"], "pip": ["top"]}
        self.assertSays(self.lock(status=1, **keys), "modern", '"glibc" to "2.31"')
        self.assertEqual("1.0", self.versions(glibc="2.31", **keys)["alpha"])

    def test_each_option_that_a_failure_prints_settles_it(self):
        self.offer(wheel("top", {}, requires=["alpha>=2"]), wheel("orphan", {}, requires=["gone"]))
        self.offer(packages.sdist("broken", {"setup.py": "raise SystemExit(1)"}, "2.0"))
        self.offer(wheel("broken", {}, "1.0"))
        for lines in ("top\nalpha==1.0", "orphan", "alpha==7", "gone", "broken==2.0"):
            self.write({"requirements.txt": lines})
            said = self.plan(status=1)
            remedies = [line.split(": ", 1)[1] for line in said.splitlines() if ": --" in line]
            self.assertTrue(remedies, said)
            for remedy in remedies:
                with self.subTest(lines=lines, remedy=remedy):
                    self.plan(*shlex.split(remedy))
                    for written in self.folder.glob("paper-bundle*"):
                        written.unlink()


class RequiresPython(ProjectCase):
    def setUp(self):
        super().setUp()
        for version in ("2.0", "2.1"):
            bounded = wheel("bounded", {}, version, python=">=3.7,<=3.9")
            self.server.pythons[bounded.file] = ">=3.7,<=3.9"
            self.offer(bounded)
        self.offer(wheel("bounded", {}, "1.0"))

    def test_an_upper_limit_holds(self):
        self.assertEqual({"bounded": "1.0"}, self.versions(conda=["python=3.12"], pip=["bounded"]))
        self.assertIn("other releases exclude Python 3.12.1", self.said.stderr)
        self.assertSays(
            self.lock(conda=["python=3.12"], pip=["bounded>=2"], status=1), "exclude this Python"
        )

    def test_a_project_moves_to_a_python_that_its_pin_allows(self):
        self.offer(*(packages.python_double(f"3.{minor}.1") for minor in (9, 10, 11, 13, 14)))
        self.write({"requirements.txt": "bounded==2.1"})
        self.assertEqual("3.9.1", self.plan()["python"]["version"])

    def test_a_project_takes_the_python_before_rather_than_an_old_release(self):
        self.offer(packages.python_double("3.9.1"), packages.python_double("3.10.1"))
        self.write({"requirements.txt": "bounded"})
        files = self.plan("--as-of", "2022-06-30")
        self.assertEqual(
            ("3.9.1", "2.1"), (files["python"]["version"], files["bounded"]["version"])
        )


class Solvers(ProjectCase):
    def test_a_release_that_was_not_tested_gives_way_to_the_pinned_one(self):
        (self.folder / "lab.json").write_text(
            json.dumps({"format": 1, "conda": PYTHON, "pip": ["alpha"]})
        )
        for name, version in (("uv", "uv 0.14.0"), ("uv", "uv 0.12.0"), ("micromamba", "2.0.0")):
            folder = self.folder / version
            self.write({name: f"#!/bin/sh\necho {version}\n"}, folder)
            (folder / name).chmod(0o755)
            said = self.tfbundle(
                "lock", "lab.json", env={"PATH": f"{folder}:{self.env['PATH']}"}, status=1
            )
            self.assertIn(f"Fetching a pinned {name}", said.stderr)
