"""The solver chooses the framework's release, within what the options, nodes and date allow."""

import json

from support import packages
from support.machine import MACHINE
from support.packages import conda, wheel

from offline.test_projects import ProjectCase

# Each release has wheels for these Pythons, and came out on this day.
TORCH = {
    "1.13.1": (("38", "310"), "2022-12-15"),
    "2.0.0": (("38", "310", "311"), "2023-03-15"),
    "2.0.1": (("38", "310", "311"), "2023-05-08"),
    "2.4.1": (("38", "311", "312"), "2024-09-04"),
    "2.5.1": (("311", "312"), "2024-10-29"),
    "2.16.0": (("311", "312"), "2026-12-17"),
}


SETTINGS = '{"format": 4, "name": "paper", "project": ["."]}'


class ChoiceCase(ProjectCase):
    def setUp(self):
        super().setUp()
        self.offer(*(packages.python_double(version) for version in ("3.10.9", "3.11.9")))
        self.offer(wheel("numpy", {}, "1.26.4"))
        self.server.json_index = True
        self.server.days = {f"torch-{version}-": day for version, (_, day) in TORCH.items()}
        for version, (pythons, _) in TORCH.items():
            self.offer_compiled("torch", version, pythons)

    def offer_compiled(self, name, version, pythons, *requires):
        for python in pythons:
            tag = f"cp{python}-cp{python}-manylinux2014_{MACHINE}"
            self.offer(wheel(name, {}, version, requires=requires, tag=tag))

    def choose(self, requirements, *options, status=0):
        """The locked versions by name, or what a failure said."""
        if requirements:
            self.write({"requirements.txt": requirements})
        self.said = self.tfbundle("build", "paper", "--lock-only", *options, status=status)
        if status:
            return self.said.stderr
        self.locked = json.loads((self.folder / "paper-bundle.lock.json").read_text())
        self.recipe = json.loads(self.tfbundle("show", "paper-bundle.json", "--json").stdout)[
            "recipe"
        ]
        return {file["name"]: file["version"] for file in self.locked["files"]}


class Release(ChoiceCase):
    def test_a_pinned_package_brings_the_release_that_it_requires_with_its_cuda(self):
        self.offer_compiled("torchaudio", "2.0.2", ("310", "311"), "torch==2.0.1")
        self.assertEqual("2.0.1", self.choose("torchaudio==2.0.2")["torch"])
        self.assertEqual("11.7", self.recipe["cuda"])
        self.assertSays(" ".join(self.recipe["pip"]), "torch==2.0.1", "numpy<2")
        self.assertIn("2.0.1 is what uv chose", self.said.stderr)

    def test_so_does_a_package_that_no_table_knows_even_through_another(self):
        self.offer(wheel("serve", {}, requires=["kernels"]))
        self.offer(wheel("kernels", {}, requires=["torch<2.5"]))
        self.assertEqual("2.4.1", self.choose("torch\nserve")["torch"])

    def test_python_moves_where_that_release_has_no_wheel_for_the_likeliest(self):
        self.offer(wheel("serve", {}, requires=["torch<2"]))
        found = self.choose("torch\nserve")
        self.assertEqual(("1.13.1", "3.10.9"), (found["torch"], found["python"]))

    def test_a_companion_is_not_taken_back_to_a_release_that_states_nothing(self):
        self.offer(wheel("torchvision", {}, "0.2.2", requires=["torch"]))
        self.offer(wheel("torchvision", {}, "0.20.1", requires=["torch==2.5.1"]))
        found = self.choose("torch\ntorchvision")
        self.assertEqual(("2.5.1", "0.20.1"), (found["torch"], found["torchvision"]))

    def test_a_new_release_of_what_the_framework_requires_brings_no_old_framework(self):
        self.offer_compiled("torch", "2.16.0", ("311", "312"), "alpha<2")
        found = self.choose("alpha\ntorch")
        self.assertEqual(("2.16.0", "1.0"), (found["torch"], found["alpha"]))

    def test_nor_does_a_version_that_conda_happens_to_take(self):
        self.offer_compiled("torch", "2.16.0", ("311", "312"), "alpha<2")
        for version in ("1.0", "2.0"):
            self.offer(conda("alpha", {"site-packages/a.py": ""}, version, depends=["python"]))
        self.write({"environment.yml": "dependencies: [pytorch, alpha]"})
        found = self.choose(None)
        self.assertEqual(("2.16.0", "1.0"), (found["torch"], found["alpha"]))

    def test_a_release_that_the_nodes_cannot_run_is_refused_for_that_reason(self):
        self.offer(wheel("serve", {}, requires=["torch==2.5.1"]))
        error = self.choose("torch\nserve", "--driver", "470.82", status=1)
        self.assertSays(error, "2.5: needs driver 525", "torch==2.5.1 (serve")
        self.assertNotIn("--torch", error)

    def test_the_release_follows_newer_nodes_although_a_lock_holds_its_companion(self):
        self.offer(wheel("torchvision", {}, "0.15.2", requires=["torch==2.0.1"]))
        self.offer(wheel("torchvision", {}, "0.20.1", requires=["torch==2.5.1"]))
        self.assertEqual("2.0.1", self.choose("torch\ntorchvision", "--driver", "470.82")["torch"])
        self.assertEqual("2.5.1", self.choose(None, "--driver", "550.54")["torch"])

    def test_new_asks_the_solver_too(self):
        self.offer(wheel("serve", {}, requires=["torch==2.5.1"]))
        self.write({"requirements.txt": "serve"})
        said = self.tfbundle("new", "lab", "--torch", "-r", "paper/requirements.txt", "--json")
        self.assertEqual("2.5.1", json.loads(said.stdout)["framework_version"])


class Date(ChoiceCase):
    def setUp(self):
        super().setUp()
        self.server.days["alpha-2.0"] = "2024-01-01"

    def test_the_release_of_that_day_is_taken_in_its_newest_patch(self):
        found = self.choose("torch\nalpha", "--as-of", "2023-04-01")
        self.assertEqual(("2.0.1", "1.0"), (found["torch"], found["alpha"]))
        self.assertEqual("2023-04-01", self.recipe["as_of"])

    def test_a_package_that_requires_a_later_release_gets_the_earliest(self):
        self.offer(wheel("serve", {}, requires=["torch>=2.4"]))
        self.server.days["serve-"] = "2023-01-01"
        self.assertEqual("2.4.1", self.choose("torch\nserve", "--as-of", "2023-04-01")["torch"])


class Overruling(ChoiceCase):
    def test_an_option_frees_what_a_lock_pinned_for_the_old_release(self):
        pins = {"torch": "2.4.1", "triton": "1.0", "alpha": "1.0", "beta": "1.0"}
        self.offer(*(wheel("triton", {}, version) for version in ("1.0", "2.0")))
        self.offer_compiled("torch", "2.5.1", ("311", "312"), "triton==2.0", "alpha==2.0")
        default = {name: {"version": f"=={version}"} for name, version in pins.items()}
        self.write({"Pipfile.lock": json.dumps({"_meta": {}, "default": default})})
        found = self.choose(None, "--torch", "2.5")
        self.assertEqual(["2.5.1", "2.0", "2.0", "1.0"], [found[name] for name in pins])
        self.assertSays(
            self.said.stderr, "triton==1.0 gives way", "alpha==1.0 gives way to --torch"
        )


class Remedies(ChoiceCase):
    def test_both_options_settle_a_pin_that_needs_another_release(self):
        self.offer(wheel("serve", {}, "1.0", requires=["torch==2.4.1"]))
        self.offer(wheel("serve", {}, "2.0", requires=["torch==2.5.1"]))
        said = self.choose("torch==2.4.1\nserve==2.0", status=1)
        self.assertSays(said, ": --torch 2.5.1", ": --override 'serve>=0'")
        self.assertEqual("1.0", self.choose(None, "--override", "serve>=0")["serve"])
        self.assertEqual("2.0", self.choose(None, "--torch", "2.5.1")["serve"])


class TwoFrameworks(ChoiceCase):
    def test_a_second_one_takes_a_release_for_the_stacks_cuda(self):
        self.offer(wheel("jax", {}, "0.4.28", requires=["jaxlib"]), wheel("jaxlib", {}, "0.4.28"))
        self.offer(wheel("scipy", {}), wheel("nvidia-cudnn-cu12", {}, "8.9"))
        for release, runtime, cuda in (("2.17", "-cu12", "12.9"), ("2.18", "", "13.0")):
            self.offer(wheel(f"nvidia-cuda-runtime{runtime}", {}, cuda))
            self.offer(wheel("torch", {}, release, requires=[f"nvidia-cuda-runtime{runtime}"]))
        self.assertEqual("2.17", self.choose("jax[cuda12]==0.4.28\ntorch")["torch"])

    def test_the_recipe_and_the_lock_say_which_gets_the_gpu(self):
        self.offer(wheel("tensorflow", {}, "1.14.0"))
        self.choose("torch==2.0.1\ntensorflow==1.14.0", "--torch")
        self.assertEqual(("torch", "torch"), (self.recipe["framework"], self.locked["framework"]))
        said = self.tfbundle("new", "lab", "--like", "paper-bundle.json", "--json")
        self.assertEqual("torch", json.loads(said.stdout)["framework"])


class InAProject(ChoiceCase):
    def torch_after(self, *command):
        self.tfbundle(*command, cwd=self.project)
        files = json.loads((self.project / "tfbundle.lock.json").read_text())["files"]
        return next(file["version"] for file in files if file["name"] == "torch")

    def test_the_locked_release_moves_only_when_it_must_or_is_upgraded(self):
        self.offer(wheel("newer", {}, requires=["torch>=2.5,<2.6"]))
        self.write({"requirements.txt": "torch==2.4.1"})
        self.assertEqual("2.4.1", self.torch_after("init"))
        self.write({"requirements.txt": "torch", "tfbundle.json": SETTINGS})
        self.assertEqual("2.4.1", self.torch_after("add", "alpha"))
        self.assertEqual("2.5.1", self.torch_after("add", "newer"))
        self.assertEqual("2.5.1", self.torch_after("remove", "newer"))
        self.assertEqual("2.16.0", self.torch_after("lock", "-P", "torch"))
