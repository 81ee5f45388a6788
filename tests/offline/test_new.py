"""`tfbundle new`: choosing a stack from the table."""

import json

from support.case import Case
from support.measured import STACKS, entries_of
from support.table import TABLE, rows


class NewCase(Case):
    def new(self, *arguments, status=0):
        """What was printed, and the recipe as it is merged."""
        command = ("new", "lab", "--force", "--json", "--offline")
        result = self.tfbundle(*command, *arguments, status=status)
        printed = json.loads(result.stdout)
        if status:
            return printed["error"]
        shown = json.loads(self.tfbundle("show", "lab.json", "--json").stdout)
        self.assertEqual([], self.server.requests)
        printed.pop("reasons")  # They hold line numbers.
        printed["warnings"] = [line for line in printed["warnings"] if "not checked:" not in line]
        return {**shown["recipe"], **printed}

    def written(self):
        return json.loads((self.folder / "lab.json").read_text())


class Choosing(NewCase):
    def version(self, *arguments):
        return ".".join(self.new(*arguments)["framework_version"].split(".")[:2])

    def test_a_release_brings_its_python_cuda_cudnn_ptxas_and_pins(self):
        found = self.new("--tensorflow", "2.10")
        self.assertEqual(
            ("2.10.1", "3.10", "11.2"), (found["framework_version"], found["python"], found["cuda"])
        )
        self.assertLessEqual(
            {"cudatoolkit=11.2", "cudnn=8.1", "setuptools<81"}, set(found["conda"])
        )
        self.assertLessEqual({"numpy<2", "nvidia-cuda-nvcc-cu11==11.8.89"}, set(found["pip"]))
        self.assertEqual("10.1", self.new("--tensorflow", "2.1")["cuda"])
        self.assertEqual("9.0", self.new("--tensorflow=1.10")["cuda"])

    def test_tensorflow_1_5_to_1_7_get_cudnn_7_0_beside_the_users_own_files(self):
        (self.folder / "mine-1.0-py3-none-any.whl").touch()
        (self.folder / "r.txt").write_text("./mine-1.0-py3-none-any.whl\n")
        for version, cudnn in (("1.5", "7.0.5"), ("1.7", "7.0.5"), ("1.8", "7.3.1.20")):
            files = self.new("--tensorflow", version, "-r", "r.txt")["files"]
            self.assertEqual(["9.0.176", cudnn, "1.0"], [file["version"] for file in files])

    def test_a_patch_release_a_major_release_and_a_range(self):
        self.assertIn("tensorflow-gpu==1.13.1", self.new("--tensorflow", "1.13.1")["pip"])
        self.assertIn("tensorflow[and-cuda]==2.16.1", self.new("--tensorflow", "2.16.1")["pip"])
        self.assertEqual("1.15", self.version("--tensorflow", "1"))
        self.assertEqual("2.4", self.version("--tensorflow", "<2.5"))

    def test_a_patch_release_that_cannot_be_installed_is_replaced_aloud(self):
        found = self.new("--tensorflow", "2.15.0")
        self.assertEqual("2.15.1", found["framework_version"])
        self.assertIn("TensorRT", found["changed"][0])

    def test_without_a_version_it_is_the_newest(self):
        for framework in TABLE:
            newest = TABLE[framework]["stacks"][-1]["version"]
            self.assertEqual(newest, self.version(f"--{framework}"))
            self.assertEqual(newest, self.version(f"--{framework}", "latest"))
        self.assertEqual("tensorflow", self.new()["framework"])

    def test_the_newest_stack_that_the_site_can_run(self):
        for site, wanted in {
            "--driver 367.48": "1.2",
            "--driver 375.26": "1.4",
            "--driver 384.81 --gpu 6.0": "1.12",
            "--driver 410.79": "2.0",
            "--driver 440.64 --gpu 6.1": "2.3",
            "--driver 470.82 --gpu 7.0 --glibc 2.17": "2.14",
            "--driver 535.104.05 --gpu 7.0": "2.22",
            "--glibc 2.17": "2.20",
            "--torch --glibc 2.27": "2.6",
            "--gpu 3.7": "2.14",
            "--torch --driver 470.82": "2.0",
            "--torch --gpu 7.0": "2.10",
            "--torch --glibc 2.17": "2.6",
            "--jax --glibc 2.17": "0.5",
        }.items():
            with self.subTest(site):
                self.assertEqual(wanted, self.version(*site.split()))

    def test_where_none_fits_it_says_why_and_writes_nothing(self):
        for arguments, words in {
            "--driver 340.96": ("no TensorFlow fits", "0.11 to 1.2: needs driver 367.48"),
            "--tensorflow 2.1 --gpu 8.0": ("2.1: silently wrong numbers", "fits is 2.4"),
            "--tensorflow 2.15 --driver 470.82": ("needs driver 525.60.13", "fits is 2.14"),
            "--tensorflow 2.22 --glibc 2.17": ("needs glibc 2.2", "fits is 2.20"),
            "--tensorflow 2.10 --python 3.12": ("needs Python 3.7 to 3.10",),
            "--driver 418.87 --gpu 8.0": ("this GPU needs driver 450",),
            "--tensorflow 0 --driver 450.80 --gpu 8.0": ("silently wrong numbers",),
            "--jax --driver 470.82": ("no JAX fits",),
            "--tensorflow 2.99": ("no release in the table", "2.10, 2.11"),
            "--like tf-2.15-cuda12.2 --driver 470.82": ("the driver is too old",),
        }.items():
            with self.subTest(arguments):
                self.assertSays(self.new(*arguments.split(), status=1), *words)
                self.assertFalse((self.folder / "lab.json").exists())

    def test_python_and_glibc_go_into_the_recipe(self):
        found = self.new("--tensorflow", "2.10", "--python", "3.8", "--glibc", "2.28")
        self.assertEqual(("3.8", "2.28"), (found["python"], found["glibc"]))
        self.assertEqual("2.13", self.version("--python", "3.8"))

    def test_like_extends_a_built_in_recipe_or_a_file(self):
        self.new("--like", "tf-2.12-cuda11.8-lab")
        self.assertEqual({"format": 1, "extends": "tf-2.12-cuda11.8-lab"}, self.written())
        self.tfbundle("new", "files/mine", "--like", "lab.json")
        self.assertEqual(
            "../lab.json", json.loads((self.files / "mine.json").read_text())["extends"]
        )
        self.assertIn("itself", self.new("--like", "lab.json", status=2))

    def test_wrong_usage_and_an_existing_file(self):
        for arguments in ("--torch --jax", "--like a --torch", "--glibc 17", "--tensorflow=two"):
            self.new(*arguments.split(), status=2)
        (self.folder / "lab.json").write_text("mine")
        self.assertIn("--force", self.tfbundle("new", "lab", status=1).stderr)
        self.assertEqual("mine", (self.folder / "lab.json").read_text())

    def test_every_row_of_the_table_is_consistent_and_was_measured(self):
        def numbers(version):
            return [int(part) for part in version.split(".")[:2]]

        for framework, row in rows():
            with self.subTest(f"{framework} {row['version']}"):
                found = self.new(f"--{framework}", row["version"])
                self.assertEqual(numbers(row["version"]), numbers(found["framework_version"]))
                for key in ("python", "cuda"):
                    ends = [numbers(end) for end in row[key].split("-")]
                    self.assertTrue(ends[0] <= numbers(found[key]) <= ends[-1], key)
                if not isinstance(row["recipe"], str):
                    self.assertIn(f"{framework}-{row['version']}", entries_of(STACKS.read_text()))
