"""A lock says what it is, and `diff` sees all of it."""

import json

from support import packages
from support.case import Case, manifest_of
from support.machine import MACHINE
from support.packages import conda, wheel

from offline.test_lock import LockCase


class Contents(LockCase):
    def written(self):
        return json.loads((self.folder / "lab.lock.json").read_text())

    def test_it_holds_the_merged_recipe_and_the_platform(self):
        (self.folder / "parent.json").write_text('{"format": 1, "conda": ["python"]}')
        self.lock(extends="parent.json", variables={"MUJOCO_GL": "egl"}, headers=["python"])
        shown = json.loads(self.tfbundle("show", "lab.json", "--json").stdout)["recipe"]
        self.assertEqual(["python"], shown["conda"])
        lock = self.written()
        self.assertEqual((3, MACHINE, shown), (lock["format"], lock["platform"], lock["recipe"]))
        self.build()
        self.assertEqual(MACHINE, manifest_of(self.bundle)["platform"])

    def test_each_package_names_those_of_the_lock_that_it_requires(self):
        own = wheel("own", {}, requires=["top"])
        (self.folder / own.file).write_bytes(own.data)
        self.offer(
            conda("six", {"site-packages/six.py": ""}, depends=["python >=3", "__glibc >=2.17"]),
            conda("attrs", {"site-packages/attrs.py": ""}, depends=["python"]),
            conda("uses-attrs", {"share/u": ""}, depends=["attrs"]),
            *(wheel(name, {}) for name in ("six", "attrs", "big", "Fast_Path")),
            wheel(
                "top",
                {},
                requires=["six", "big", "fast.path; extra == 'fast'", "old; python_version < '3'"],
            ),
        )
        files = self.lock(
            conda=["python", "six", "uses-attrs"],
            pip=["top[fast]", "attrs"],
            omit={"big": "unused"},
            files=[{"name": "mine", "version": "1", "path": own.file}],
        )
        expected = {"top": ["fast-path", "six"], "six": ["python"], "uses-attrs": ["attrs"]}
        expected |= {"mine": ["top"], "attrs": [], "fast-path": []}
        self.assertEqual(expected, {name: files[name]["depends"] for name in expected})

    def test_no_secret_of_the_recipe_enters_it(self):
        self.lock(
            conda=["python"],
            variables={"WANDB_API_KEY": "hunter2", "DATA": "https://me:hunter2@data.invalid/set"},
            indexes=[f"{self.server.url}/simple?token=hunter2"],
        )
        self.assertNotIn("hunter2", json.dumps(self.written()))
        self.assertIn("Nothing", self.tfbundle("diff", "lab.json", "lab.lock.json").stdout)

    def test_the_recipe_chooses_the_framework_that_gets_the_gpu(self):
        self.offer(wheel("tensorflow", {}, "9.0"), wheel("torch", {}, "9.0"))
        keys = {"conda": ["python"], "pip": ["tensorflow", "torch"]}
        for chosen, expected in (({}, "tensorflow"), ({"framework": "torch"}, "torch")):
            self.lock(**keys, **chosen)
            self.assertEqual(expected, self.written()["framework"])
        self.assertIn("nothing installs", self.lock(**keys, framework="jax", status=1))


class Licences(Case):
    def test_the_build_reads_one_that_the_lock_does_not_know(self):
        path = self.recipe(packages.python_double(), wheel("demo", {})).with_suffix(".lock.json")
        lock = json.loads(path.read_text())
        lock["files"][1]["license"] = "unknown"
        path.write_text(json.dumps(lock))
        self.build()
        self.assertEqual("MIT", manifest_of(self.bundle)["packages"][1]["license"])


class Diff(Case):
    def differences(self, ending, old, new):
        for name, document in (("old", old), ("new", new)):
            (self.folder / f"{name}{ending}").write_text(json.dumps({"format": 2, **document}))
        return self.tfbundle("diff", f"old{ending}", f"new{ending}").stdout

    def test_every_value_of_a_recipe_counts(self):
        first, second = "https://a.invalid/simple", "https://b.invalid/simple"
        for old, new, line in (
            ({"variables": {"GL": "egl"}}, {"variables": {"GL": "mesa"}}, "+ variables: GL = mesa"),
            ({"variables": {"A_TOKEN": "1"}}, {"variables": {"A_TOKEN": "2"}}, "A_TOKEN = ***"),
            ({"omit": {"a": "big"}}, {"omit": {"a": "unused"}}, "- omit: a = big"),
            ({}, {"compilers": True}, "+ compilers: true"),
            ({"indexes": [first, second]}, {"indexes": [second, first]}, f'+ indexes: ["{second}"'),
        ):
            self.assertIn(line, self.differences(".json", old, new))

    def test_every_value_of_a_lock_counts(self):
        demo = wheel("demo", {})
        gxx = [conda("gxx", {}, version).lock_entry() for version in ("9", "12")]
        tools = [wheel("tool", {}, version).lock_entry(**{"for": ["a"]}) for version in "12"]
        old = {"recipe_sha256": "0" * 64, "glibc": "2.17", "files": [demo.lock_entry()]}
        old |= {"compilers": gxx[:1], "build_requirements": tools[:1]}
        for change, line in (
            ({}, "Nothing differs"),
            ({"compilers": gxx[1:]}, "~ gxx 9 -> 12 (compiler)"),
            ({"build_requirements": tools[1:]}, "~ tool 1 -> 2 (build requirement)"),
            ({"glibc": "2.28"}, "+ glibc: 2.28"),
            ({"platform": "aarch64"}, "+ platform: aarch64"),
            ({"replaced": ["a"]}, "+ replaced: a"),
            ({"recipe_sha256": "1" * 64}, "+ recipe_sha256: 111"),
            ({"files": [demo.lock_entry(license="MIT")]}, "+ demo license: MIT"),
            ({"files": [demo.lock_entry(index="https://a.invalid")]}, "+ demo index: https://a"),
        ):
            self.assertIn(line, self.differences(".lock.json", old, {**old, **change}))
