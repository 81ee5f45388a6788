"""`tfbundle lock`, with the real solvers against the loopback server."""

import json
import os
import shutil

from support import packages
from support.case import Case, manifest_of, needs
from support.machine import MACHINE, SUBDIR
from support.packages import conda, wheel


@needs("uv", "micromamba", "pip3")
class LockCase(Case):
    def setUp(self):
        super().setUp()
        self.env["PATH"] = self.search_path(os.environ["PATH"])
        self.env["PYENV_ROOT"] = os.environ.get("PYENV_ROOT")
        self.offer(packages.python_double("3.6.15"), conda("pip", {"share/pip": ""}))

    def offer(self, *offered):
        for package in offered:
            self.server.offer(package)

    def lock(self, *arguments, status=0, **keys):
        """The lock's files by name, or what a failure said."""
        (self.folder / "lab.json").write_text(json.dumps({"format": 1, **keys}))
        # The solvers would keep the server's earlier answers for a while.
        shutil.rmtree(self.store / "solver", ignore_errors=True)
        self.said = self.tfbundle("lock", "lab.json", *arguments, status=status)
        if status:
            return self.said.stderr
        files = json.loads((self.folder / "lab.lock.json").read_text())["files"]
        return {file["name"]: file for file in files}

    def versions(self, *arguments, **keys):
        files = self.lock(*arguments, **keys)
        return {name: files[name]["version"] for name in files if name not in ("python", "pip")}


class Lock(LockCase):
    def test_it_solves_for_the_target_and_the_lock_builds(self):
        fitting = wheel("fast", {"fast.py": ""}, "1.0", tag=f"cp36-cp36m-manylinux2014_{MACHINE}")
        self.offer(
            fitting,
            wheel("fast", {"fast.py": ""}, "2.0", tag=f"cp36-cp36m-manylinux_2_28_{MACHINE}"),
            wheel("fast", {"fast.py": ""}, "3.0", tag=f"cp311-cp311-manylinux2014_{MACHINE}"),
            wheel("top", {"top.py": ""}, requires=["fast", 'absent; python_version > "3.7"']),
            conda("gpu", {"share/1": ""}, "1", depends=["__cuda >=9,<10", "__glibc >=2.17"]),
            conda("gpu", {"share/2": ""}, "2", depends=["__glibc >=2.28"]),
        )
        keys = {"cuda": "9.0", "optional": {"nvvm/libdevice": "unused"}}
        files = self.lock(conda=["python=3.6", "gpu"], pip=["top"], **keys)
        self.assertEqual({"python", "pip", "gpu", "fast", "top"}, set(files))
        self.assertEqual(fitting.lock_entry(license="MIT", depends=[]), files["fast"])
        self.assertEqual("1", files["gpu"]["version"])
        self.assertNotIn("127.0.0.1", json.dumps(files))
        self.build()
        self.assertTrue((self.bundle / "lib/python3.6/site-packages/fast.py").exists())

    def test_a_later_glibc_that_has_the_wheel_is_offered_and_works(self):
        for version, glibc in (("1.0", "17"), ("2.0", "31")):
            tag = f"cp36-cp36m-manylinux_2_{glibc}_{MACHINE}"
            self.offer(wheel("fast", {"fast.py": ""}, version, tag=tag))
        self.offer(packages.sdist("fast", {"setup.py": "raise SystemExit(1)", "a.c": ""}, "2.0"))
        keys = {"conda": ["python"], "pip": ["fast"]}
        self.assertEqual({"fast": "1.0"}, self.versions(**keys))
        self.assertIn('"glibc": "2.31" takes the wheel', self.said.stderr)
        self.assertEqual({"fast": "2.0"}, self.versions("--upgrade", glibc="2.31", **keys))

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

    def test_conda_is_steered_to_what_the_wheels_accept(self):
        for version in ("1.2", "2.0"):
            self.offer(conda("numpy", {"site-packages/n.py": ""}, version, depends=["python"]))
            self.offer(wheel("numpy", {"n.py": ""}, version))
        self.offer(
            conda("xarray", {"share/x": ""}, "1", depends=["numpy <2", "six"]),
            conda("xarray", {"share/x": ""}, "2", depends=["numpy >=2", "six"]),
            conda("six", {"site-packages/six.py": ""}, "1.0", depends=["python"]),
            *(wheel("six", {"six.py": ""}, version) for version in ("1.0", "2.0")),
            wheel("top", {"top.py": ""}, requires=["numpy<2", "six"]),
        )
        wanted = {"numpy": "1.2", "six": "1.0", "xarray": "1", "top": "1.0"}
        self.assertEqual(wanted, self.versions(conda=["python", "xarray"], pip=["top"]))
        keys = {"conda": ["python", "xarray"], "pip": ["top", "numpy"]}
        self.assertEqual(wanted, self.versions("--upgrade", **keys))

    def test_a_release_from_before_its_library_was_split_off_is_avoided(self):
        self.offer(
            conda("db", {"lib/db": "1"}, "1"),
            conda("db", {"bin/db": ""}, "2", depends=["libdb 2"]),
            *(conda("libdb", {"lib/db": version}, version) for version in "23"),
            conda("top", {"share/top": ""}, depends=["db"]),
        )
        found = self.versions(conda=["libdb", "top"])
        self.assertEqual({"db": "2", "libdb": "2", "top": "1.0"}, found)

    def test_a_constraint_limits_without_installing(self):
        self.offer(*(wheel("a", {}, version) for version in "12"), wheel("b", {}))
        self.assertEqual(
            {"a": "1"}, self.versions(conda=["python"], pip=["a"], constraints=["a<2", "b"])
        )

    def test_a_failed_solve_quotes_the_solver_and_keeps_the_old_lock(self):
        self.lock(conda=["python"])
        before = (self.folder / "lab.lock.json").read_text()
        self.assertIn("nonesuch", self.lock(conda=["nonesuch"], status=1))
        self.assertIn("nonesuch", self.lock(conda=["python"], pip=["nonesuch"], status=1))
        self.assertEqual(before, (self.folder / "lab.lock.json").read_text())


class Pins(LockCase):
    KEYS = {"conda": ["python", "c", "d"], "pip": ["p", "q"]}

    def setUp(self):
        super().setUp()
        self.publish("1")
        self.lock(**self.KEYS)
        self.publish("2")

    def publish(self, version):
        self.offer(*(conda(name, {f"share/{name}": ""}, version) for name in "cde"))
        self.offer(*(wheel(name, {f"{name}.py": ""}, version) for name in "pqr"))

    def test_a_lock_that_is_still_right_needs_no_solver_and_no_network(self):
        self.server.requests.clear()
        self.env["PATH"] = self.files
        self.assertEqual(dict.fromkeys("cdpq", "1"), self.versions(**self.KEYS))
        self.assertIn("No file differs", self.said.stdout)
        self.assertEqual([], self.server.requests)

    def test_an_edit_that_only_the_build_sees_needs_no_solver(self):
        self.server.requests.clear()
        keys = {"optional": {"bin/tool": "unused"}, "exclude": ["share/c"], "summary": "Mine"}
        self.assertEqual(dict.fromkeys("cdpq", "1"), self.versions(**self.KEYS, **keys))
        self.assertEqual([], self.server.requests)
        self.build()
        self.assertFalse((self.bundle / "share/c").exists())

    def test_they_stay_when_packages_come_and_go(self):
        found = self.versions(conda=["python", "c", "e"], pip=["p", "r"])
        self.assertEqual({"c": "1", "e": "2", "p": "1", "r": "2"}, found)
        self.assertIn("  - d 1 (conda)\n  + e 2 (conda)\n  - q 1\n  + r 2\n", self.said.stdout)

    def test_only_those_move_that_must(self):
        self.offer(
            conda("e", {"share/e": ""}, "3", depends=["d >=2"]), wheel("r", {}, "3", ["q>=2"])
        )
        found = self.versions(conda=["python", "c", "d", "e=3"], pip=["p", "q", "r==3"])
        self.assertEqual({"c": "1", "d": "2", "e": "3", "p": "1", "q": "2", "r": "3"}, found)
        self.assertSays(self.said.stdout, "~ d 1 -> 2", "~ q 1 -> 2")

    def test_upgrading_some_or_all(self):
        found = self.versions("-P", "C", "--upgrade-package=p", "--json", **self.KEYS)
        self.assertEqual({"c": "2", "d": "1", "p": "2", "q": "1"}, found)
        change = {"name": "p", "kind": "wheel", "from": "1", "to": "2"}
        self.assertIn(change, json.loads(self.said.stdout)["changes"])
        self.assertEqual(dict.fromkeys("cdpq", "2"), self.versions("--upgrade", **self.KEYS))
        self.assertIn("holds no 'z'", self.lock("-P", "z", status=1, **self.KEYS))

    def test_a_new_recipe_starts_from_those_of_its_parent(self):
        for ending in (".json", ".lock.json"):
            (self.folder / f"lab{ending}").rename(self.folder / f"base{ending}")
        found = self.versions(extends="base.json", pip=["r"])
        self.assertEqual({**dict.fromkeys("cdpq", "1"), "r": "2"}, found)
        self.assertIn("Changes from base:\n  + r 2\n", self.said.stdout)

    def test_build_with_writes_a_recipe_and_its_lock_beside_the_output(self):
        self.bundle = self.folder / "project/out"
        found = json.loads(self.build("--with", "r<2,q", "--json").stdout)
        derived = self.folder / "project/lab-with-q-r.json"
        self.assertEqual(str(derived), found["recipe"])
        wanted = {"format": 1, "extends": "../lab.json", "pip": ["r<2", "q"]}
        self.assertEqual(wanted, json.loads(derived.read_text()))
        installed = {file["name"]: file["version"] for file in manifest_of(self.bundle)["packages"]}
        self.assertEqual(["1"] * 5, [installed[name] for name in "cdpqr"])
        self.build("--with", "r<2", "--with", "q", "--offline", "--force")
        self.tfbundle("build", derived, "--offline", "--no-bytecode")
        self.assertEqual(manifest_of(self.bundle), manifest_of(self.folder / "lab-with-q-r"))

    def test_build_with_takes_a_local_wheel_and_what_that_requires(self):
        mine = wheel("mine", {"mine.py": ""}, requires=["r"])
        (self.folder / mine.file).write_bytes(mine.data)
        self.tfbundle("build", "lab.json", "--with", mine.file, "--no-bytecode")
        for name in ("mine.py", "r.py"):
            self.assertTrue(
                (self.folder / "lab-with-mine/lib/python3.6/site-packages" / name).exists()
            )

    def test_a_failed_build_with_leaves_nothing_and_spares_an_edited_recipe(self):
        before = set(self.folder.iterdir())
        for arguments, words in {
            ("--with", "nonesuch"): "nonesuch",
            ("--with", "hg+https://h.invalid/x"): "pip wheel",
            ("--with", "r", "--offline"): "--offline forbids",
        }.items():
            self.refuse(words, arguments=arguments)
        self.assertEqual(before, set(self.folder.iterdir()))
        (self.folder / "lab-with-r.json").write_text("mine")
        self.refuse("says something else", arguments=["--with", "r"])

    def test_a_wheel_for_another_python_is_refused_at_lock(self):
        mine = wheel("mine", {}, tag=f"cp311-cp311-linux_{MACHINE}")
        (self.folder / mine.file).write_bytes(mine.data)
        self.refuse("cp311", "Python 3.6.15", arguments=["--with", mine.file])


class Matching(LockCase):
    def attempt(self, framework, cuda, toolkit, cudnn, **options):
        name, version = framework.split("==")
        self.offer(
            wheel(name, {}, version), conda("cudatoolkit", {}, toolkit), conda("cudnn", {}, cudnn)
        )
        specs = ["python", f"cudatoolkit={toolkit}", f"cudnn={cudnn}"]
        return self.lock(cuda=cuda, conda=specs, pip=[framework], **options)

    def test_a_cuda_or_cudnn_that_the_framework_cannot_use_is_refused(self):
        for *stack, words in (
            ("tensorflow-gpu==1.12.0", "9.2", "9.2.148", "7.6.5", "needs CUDA 9.0, but"),
            ("tensorflow-gpu==1.12.0", "9.0", "9.0.176", "7.1.4", "cuDNN 7.2 or a later 7.x"),
            ("tensorflow-gpu==1.7.1", "9.0", "9.0.176", "7.3.1", "needs cuDNN 7.0, but"),
            ("tensorflow-gpu==1.15.5", "10.0", "10.0.130", "7.4.2", "cuDNN 7.6 or a later 7.x"),
            ("tensorflow-gpu==1.4.1", "8.0", "8.0.61", "7.0.5", "needs cuDNN 6.0, but"),
            ("tensorflow==2.4.4", "11.2", "11.2.2", "8.1.0", "needs CUDA 11.0, but"),
            ("tensorflow==2.10.1", "11.2", "11.2.2", "9.1.0", "brings cudnn 9.1.0"),
            ("tensorflow==2.10.1", "12.2", "11.2.2", "8.1.0", '"cuda" is 12.2'),
            ("torch==2.6.0", "11.8", "11.8.0", "9.1.0", "tfbundle new NAME --torch 2.6"),
        ):
            with self.subTest(stack):
                self.assertIn(words, self.attempt(*stack, status=1))
                self.assertFalse((self.folder / "lab.lock.json").exists())

    def test_a_later_minor_release_is_accepted_where_the_sonames_allow(self):
        self.attempt("tensorflow==2.10.1", "11.8", "11.8.0", "8.9.7")
        self.assertNotIn("warning", self.said.stderr)

    def test_a_release_beyond_the_table_gets_a_warning(self):
        self.attempt("tensorflow==2.99.0", "9.0", "9.0.176", "7.0.5")
        self.assertIn("not in the table", self.said.stderr)

    def test_every_built_in_recipe_passes(self):
        for row in json.loads(self.tfbundle("list", "--json").stdout)["recipes"]:
            said = self.tfbundle("lock", row["name"], "--leave-unpinned", env={"PATH": self.files})
            self.assertEqual(("", "No file differs"), (said.stderr, said.stdout[:15]))


class WithoutSolvers(Case):
    def test_a_recipe_of_plain_files_needs_none(self):
        self.recipe(packages.tarball("a", {"share/a": "a"})).with_suffix(".lock.json").unlink()
        self.tfbundle("lock", "lab.json", env={"PATH": self.files})
        self.build()
        self.assertEqual("a", (self.bundle / "share/a").read_text())

    def test_a_solver_that_cannot_be_fetched_is_named(self):
        (self.folder / "lab.json").write_text('{"format": 1, "conda": ["python"]}')
        result = self.tfbundle("lock", "lab.json", env={"PATH": self.files}, status=1)
        self.assertSays(
            result.stderr, "release of micromamba", f"{self.server.url}/conda-forge/{SUBDIR}/"
        )
