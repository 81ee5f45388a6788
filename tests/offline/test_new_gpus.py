"""Old code on new GPUs: another build, the engine, or the nearest release, and what is said."""

import json
import re

from support import packages
from support.case import manifest_of, run
from support.driver import Gpu, node
from support.machine import MACHINE
from support.packages import conda, library, wheel

from offline.test_choice import ChoiceCase

A100, H100 = ("--driver", "570.86", "--gpu", "8.0"), ("--driver", "570.86", "--gpu", "9.0")
TF32_OFF = {"NVIDIA_TF32_OVERRIDE": "0"}


class Drafts(ChoiceCase):
    def new(self, lines, *options, status=0):
        """The merged recipe that `new --offline` writes, or what a failure said."""
        self.write({"requirements.txt": lines})
        command = ("new", "lab", "--force", "--offline", "-r", "paper", *options)
        self.said = self.tfbundle(*command, status=status)
        if status:
            return self.said.stderr
        return json.loads(self.tfbundle("show", "lab.json", "--json").stdout)["recipe"]

    def test_the_smallest_step_that_runs_is_taken(self):
        for line, options, summary in (
            ("tensorflow-gpu==1.13.1", ("--gpu", "7.0"), "1.13 on CUDA 10.0"),
            ("tensorflow-gpu==1.13.1", A100, "1.13 on CUDA 12.9, through the engine"),
            ("tensorflow==1.4.1", ("--gpu", "6.0,9.0"), "1.4 on CUDA 12.9, through the engine"),
            (
                "tensorflow==1.15.5",
                ("--gpu", "8.0", "--driver", "470.82"),
                "11.8, through the engine",
            ),
            ("tensorflow==1.15.5", (*H100, "--glibc", "2.17"), "11.8, through the engine"),
            ("tensorflow==2.8.4", A100, "2.8 on CUDA 11.2"),
            ("tensorflow==2.8.4", H100, "2.8 on CUDA 11.8, with cuDNN 8.9"),
            ("torch==1.7.1", A100, "1.7 on CUDA 11.0"),
            ("torch==1.9.0+cu111", A100, "1.9 on CUDA 11.1"),
            ("torch==1.9.0+cu111", H100, "1.9 on CUDA 11.8, in conda-forge's build"),
            ("torch==1.13.1", A100, "1.13 on CUDA 11.7"),
            ("torch==1.13.1", ("--gpu", "8.9"), "1.13 on CUDA 11.8, in conda-forge's build"),
        ):
            with self.subTest(line=line, options=options):
                self.assertRegex(self.new(line, *options)["summary"], re.escape(summary) + "$")

    def test_another_build_needs_the_glibc_that_the_release_does(self):
        said = self.new("tensorflow==1.14.0", *H100, "--glibc", "2.17", status=1)
        self.assertIn("1.14: needs glibc 2.23", said)

    def test_without_gpus_the_own_build_stays_but_a_pin_of_cuda_11_is_not_lowered(self):
        recipe = self.new("torch==1.11.0")
        self.assertEqual(("10.2", None), (recipe["cuda"], recipe.get("asked")))
        self.assertIn("--gpu would find one", self.said.stderr)
        (self.project / "requirements.txt").unlink()
        self.write({"environment.yml": "dependencies: [pytorch=1.11.0, cudatoolkit=11.3]"})
        recipe = self.draft("--torch", "1.11")
        self.assertEqual(("11.8", "PyTorch 1.11.0 on CUDA 11.3"), (recipe["cuda"], recipe["asked"]))

    def test_tf32_is_off_only_where_the_own_stack_had_none(self):
        for line, options, variables in (
            ("tensorflow-gpu==1.12.0", ("--gpu", "8.0", "--driver", "470.82"), TF32_OFF),
            ("torch==1.9.1", A100, TF32_OFF),
            ("torch==1.4.0", (*A100, "--torch", "2.4"), TF32_OFF),
            ("torch==1.9.1+cu111", H100, None),
            ("tensorflow==2.8.4", H100, None),
            ("torch", H100, None),
        ):
            with self.subTest(line=line):
                self.assertEqual(variables, self.new(line, *options).get("variables"))

    def test_what_was_asked_for_and_the_way_to_fill_the_jits_cache_are_told(self):
        self.new("torch==1.11.0", *H100)
        self.assertSays(self.said.stdout, "driver's JIT", "tfbundle-check --framework")
        self.assertIn("1.11.0 on CUDA 10.2 becomes PyTorch 1.11 on CUDA 11.8", self.said.stderr)
        self.assertIn("Asked for PyTorch 1.11.0 on CUDA 10.2", self.tfbundle("show", "lab").stdout)

    def test_a_refusal_names_the_nearest_release_which_frees_a_companion(self):
        lines = "tensorflow==2.2.1\ntensorflow-addons==0.10.0"
        self.assertIn("--tensorflow 2.4\n", self.new(lines, *A100, status=1))
        self.assertSays(self.new(lines, *H100, status=1), "--tensorflow 2.5\n", "addons==0.10.0")
        self.assertIn("tensorflow-addons", self.new(lines, *H100, "--tensorflow", "2.5")["pip"])
        self.assertEqual(["2.4"], re.findall(r"since TensorFlow (\S+):", self.said.stderr))

    def test_a_release_that_is_not_promised_names_one_that_is(self):
        self.new("tensorflow==2.4.1", *H100)
        self.assertIn("the nearest release that is: --tensorflow 2.5", self.said.stderr)

    def test_code_that_needs_tensorflow_1_is_never_sent_to_2(self):
        self.write({"fit.py": "import tensorflow as tf\ntf.contrib.seq2seq.BeamSearchDecoder()"})
        self.assertIn("--tensorflow 1.4\n", self.new("tensorflow-gpu==1.2.0", *H100, status=1))
        said = self.new("tensorflow-gpu==1.13.1", "--gpu", "10.0", "--glibc", "2.17")
        self.assertIn("through the engine", said["summary"])
        self.assertNotIn("eager", self.said.stderr)
        self.assertIn("fit.py:2: the engine lacks the operation GatherTree", self.said.stderr)

    def test_eager_execution_gets_a_warning_only_with_the_engine(self):
        self.write({"fit.py": "import tensorflow as tf\ntf.enable_eager_execution()"})
        for gpu, is_warned in (("7.0", False), ("9.0", True)):
            self.new("tensorflow-gpu==1.15.5", "--gpu", gpu)
            self.assertEqual(is_warned, "fit.py:2: the engine lacks eager" in self.said.stderr)

    def test_the_probes_refusal_of_an_old_cuda_names_the_engines_recipes(self):
        env = node("580.95.05", [Gpu("H100", 90)])
        said = self.tfbundle("check", "--cuda", "9.0", env=env, status=14).stdout
        self.assertSays(said, "tf-1.12-cuda12", "tf-1.15-cuda12")


class CondaBuild(ChoiceCase):
    """The channel has 1.10.2 and 1.11.0 for Python 3.9, and torchvision only for the second."""

    def setUp(self):
        super().setUp()
        self.offer(packages.python_double("3.9.1"), packages.python_double("3.7.1"))
        self.offer(conda("cudatoolkit", {}, "11.8.0"), conda("cudnn", {}, "8.9.7"))
        self.offer(conda("python_abi", {}, "3.9", depends=["python 3.9.*"]))
        releases = {"1.4.0": "0.5.0", "1.8.1": "0.9.1", "1.10.2": "0.11.3", "1.11.0": "0.12.0"}
        for torch, vision in releases.items():
            self.offer_compiled("torch", torch, ("38", "39"))
            self.offer_compiled("torchvision", vision, ("38", "39"), f"torch=={torch}")
        self.offer_build("pytorch", "1.10.2")
        self.offer_build("pytorch", "1.11.0")
        self.offer_build("torchvision", "0.12.0", "pytorch 1.11.*")
        self.env["XDG_CONFIG_HOME"] = self.folder
        mirrors = {"mirrors": {"https://": f"{self.server.url}/none/"}}
        self.write({"tfbundle/config.json": json.dumps(mirrors)}, self.folder)

    def offer_build(self, name, version, *needs):
        needs = ["python", "python_abi 3.9.*", *needs]
        self.offer(conda(name, {}, version, depends=needs, build="cuda112py39_0"))

    def test_an_extension_that_another_package_brings_comes_from_the_channel_too(self):
        self.offer(wheel("models", {}, requires=["torchvision"]))
        found = self.choose("torch==1.11.0\nmodels", *H100)
        kinds = {file["name"]: file["kind"] for file in self.locked["files"]}
        self.assertEqual(("1.11.0", "conda"), (found["pytorch"], kinds["torchvision"]))
        self.assertNotIn("torch", found)

    def test_an_open_release_moves_on_to_one_whose_builds_the_channel_has(self):
        found = self.choose("torch\ntorchvision", *H100, "--as-of", "2021-11-01")
        self.assertEqual(("1.11.0", "0.12.0"), (found["pytorch"], found["torchvision"]))

    def test_new_writes_the_channels_build_even_where_the_rest_does_not_solve(self):
        self.write({"requirements.txt": "torch==1.11.0\ngone"})
        said = self.tfbundle("new", "lab", "-r", "paper", *H100)
        self.assertIn("will not lock", said.stderr)
        self.assertIn("pytorch=1.11.0", said.stdout)

    def test_so_it_does_past_a_build_that_the_index_lacks(self):
        self.assertEqual("1.10.2", self.choose("torch", *A100, "--as-of", "2021-04-01")["pytorch"])

    def test_the_index_serves_a_release_that_the_channel_lacks(self):
        self.offer_compiled("torch", "1.8.1+cu111", ("38", "39"))
        mirrors = {
            "mirrors": {"https://download.pytorch.org/whl/cu111": f"{self.server.url}/simple"}
        }
        self.write({"tfbundle/config.json": json.dumps(mirrors)}, self.folder)
        self.assertEqual("1.8.1+cu111", self.choose("torch==1.8.1", *A100)["torch"])

    def test_the_option_that_a_refusal_names_locks_and_frees_the_pins(self):
        for lines, gpu in (
            ("torch==1.4.0\nalpha==1.0", H100),
            ("torch==1.8.1\nalpha==1.0", A100),
            ("torch==1.4.0\ntorchvision==0.5.0\nalpha==1.0", H100),
            ("torchvision==0.5.0\nalpha==1.0", H100),
        ):
            with self.subTest(lines=lines):
                for path in self.folder.glob("paper-bundle*"):
                    path.unlink()
                option = re.search("To take it: (.*)", self.choose(lines, *gpu, status=1))[1]
                found = self.choose(lines, *gpu, *option.split())
                release = "1.11.0" if "vision" in lines else "1.10.2"
                self.assertEqual((release, "1.0"), (found["pytorch"], found["alpha"]))


class EngineLock(ChoiceCase):
    KEYS = {"conda": ["python=3.8"], "pip": ["tensorflow==1.15.5"], "engine": ["tensorflow[cuda]"]}

    def setUp(self):
        super().setUp()
        files = {"tensorflow/libtensorflow_cc.so.2": library("libtensorflow_cc.so.2")}
        files["tensorflow/__init__.py"] = "2"
        needs = ["alpha", 'nvidia-cublas-cu12; extra == "cuda"']
        tag = f"cp311-cp311-manylinux2014_{MACHINE}"
        self.offer(wheel("tensorflow", files, "2.22.0", requires=needs, tag=tag))
        self.offer(wheel("tensorflow", {"tensorflow/__init__.py": "1"}, "1.15.5"))
        self.offer(wheel("nvidia-cublas-cu12", {}, "12.9"))

    def test_only_its_library_and_nvidias_wheels_join_the_bundle(self):
        self.assertNotIn("alpha", self.lock(**self.KEYS, asked="Something older"))
        self.build()
        manifest = manifest_of(self.bundle)
        found = {(one["kind"], one["name"], one["version"]) for one in manifest["packages"]}
        wanted = {("wheel", "tensorflow", "1.15.5"), ("engine", "tensorflow", "2.22.0")}
        self.assertLessEqual(wanted | {("wheel", "nvidia-cublas-cu12", "12.9")}, found)
        self.assertEqual("Something older", manifest["asked"])
        site = self.bundle / "lib/python3.8/site-packages"
        self.assertEqual("1", (site / "tensorflow/__init__.py").read_text())
        program = self.bundle / "libexec/tfbundle/engine/tfbundle-engine"
        said = run(program, program.with_name("libtensorflow_cc.so.2"), "0", status=1).stderr
        self.assertIn("undefined symbol: TF_Version", said)

    def test_both_pins_stay_when_a_package_is_added(self):
        self.lock(**self.KEYS)
        self.offer(wheel("tensorflow", {}, "2.23.0", tag=f"cp311-cp311-manylinux2014_{MACHINE}"))
        self.lock(**{**self.KEYS, "pip": ["tensorflow<2", "beta"]})
        self.assertIn("the last lock:\n  + beta 2.0\nLocked", self.said.stdout)

    def test_a_recipe_that_it_cannot_serve_is_refused(self):
        self.assertIn("1.4 to 1.15", self.lock(**{**self.KEYS, "pip": ["alpha"]}, status=1))
        self.assertIn("2.12 or later", self.lock(**{**self.KEYS, "engine": ["alpha"]}, status=1))
