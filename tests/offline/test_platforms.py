"""Locks for either processor on any machine, and builds only on their own."""

import json

from support import packages, shipping, slurm_doubles
from support.case import manifest_of, needs_mounts, run
from support.driver import Gpu, node
from support.machine import MACHINE, OTHER_MACHINE, SUBDIRS
from support.packages import conda, wheel
from support.probing import ProbeCase

from offline.test_choice import ChoiceCase
from offline.test_daily import DailyCase
from offline.test_lock import LockCase

MARKED = "".join(f"for-{name[0]}; platform_machine == '{name}'\n" for name in SUBDIRS)
OWN, OTHER = f"for-{MACHINE[0]}", f"for-{OTHER_MACHINE[0]}"


def read(path):
    return json.loads(path.read_text())


def save_nodes(case, *machines):
    rows = [
        {"name": f"n{i}", "driver": "580.95", "glibc": "2.39", "gpus": ["9.0"], "platform": name}
        for i, name in enumerate(machines)
    ]
    path = case.env["HOME"] / ".config/tfbundle/nodes.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"format": 1, "nodes": rows}))


class Locks(LockCase):
    def setUp(self):
        super().setUp()
        for name in SUBDIRS:
            self.offer(wheel("fast", {}, tag=f"cp36-cp36m-manylinux2014_{name}"))
        self.offer(wheel("for-x", {}), wheel("for-a", {}))
        self.keys = {"conda": ["python"], "pip": ["fast", *MARKED.splitlines()]}

    def assertIsFor(self, machine, files):
        self.assertEqual(machine, read(self.folder / "lab.lock.json")["platform"])
        self.assertEqual(SUBDIRS[machine], files["python"]["subdir"])
        self.assertTrue(files["fast"]["file"].endswith(f"{machine}.whl"))
        self.assertEqual([f"for-{machine[0]}"], [name for name in files if "for-" in name])

    def test_the_option_chooses_and_the_lock_remembers(self):
        self.assertIsFor(MACHINE, self.lock(**self.keys))
        self.assertIsFor(OTHER_MACHINE, self.lock("--platform", OTHER_MACHINE, **self.keys))
        self.assertIsFor(OTHER_MACHINE, self.lock("--upgrade", **self.keys))
        self.tfbundle("fetch", "lab.json", "-o", "all", "--platform", SUBDIRS[OTHER_MACHINE])
        self.assertEqual(1, len(list(self.folder.glob(f"all/*{OTHER_MACHINE}.whl"))))
        refused = self.tfbundle("fetch", "lab.json", "-o", "all", "--platform", MACHINE, status=1)
        self.assertIn(f"tfbundle lock lab.json --platform {MACHINE}", refused.stderr)
        self.assertIsFor(MACHINE, self.lock("--platform", MACHINE, **self.keys))

    def test_a_recipes_own_key_and_saved_nodes_choose_too(self):
        self.assertIsFor(OTHER_MACHINE, self.lock(**self.keys, platform=OTHER_MACHINE))
        keys = {**self.keys, "platform": OTHER_MACHINE}
        self.assertIn('"platform"', self.lock("--platform", MACHINE, **keys, status=1))
        for saved, machine in (([OTHER_MACHINE], OTHER_MACHINE), (list(SUBDIRS), MACHINE)):
            (self.folder / "lab.lock.json").unlink()
            save_nodes(self, *saved)
            self.assertIsFor(machine, self.lock(**self.keys))

    def test_a_lock_that_names_none_is_for_x86_64(self):
        self.lock("--platform", "amd64", **self.keys)
        path = self.folder / "lab.lock.json"
        path.write_text(json.dumps({k: v for k, v in read(path).items() if k != "platform"}))
        save_nodes(self, "aarch64")
        shown = json.loads(self.tfbundle("show", "lab.json", "--json").stdout)
        self.assertEqual(("x86_64", True), (shown["platform"], shown["locked"]))

    def test_a_build_is_refused_at_once_with_the_command_for_a_node(self):
        self.lock("--platform", OTHER_MACHINE, **self.keys)
        self.server.requests.clear()
        self.env["PATH"] = slurm_doubles.install(self.folder / "slurm")
        self.refuse(f"srun --partition=NAME tfbundle build lab.json -o {self.bundle} --no-bytecode")
        for partitions, options in (("all,big", "big"), ("all", "all --nodelist=n1")):
            nodes = f"NodeName=n0 Arch={MACHINE} CoresPerSocket=1 Partitions=all  BootTime=x\n"
            nodes += f"NodeName=n1 Arch={OTHER_MACHINE} CoresPerSocket=1 Partitions={partitions} \n"
            slurm_doubles.install(self.folder / "slurm", scontrol=nodes)
            said = self.tfbundle("build", "lab.json", "-o", "a b", status=1).stderr
            self.assertIn(f"srun --partition={options} tfbundle build lab.json -o 'a b'\n", said)
        self.assertEqual([], self.server.requests)

    def test_an_unknown_processor_is_named(self):
        self.assertIn("x86_64 or aarch64", self.lock("--platform", "ppc64le", status=2))
        self.assertIn("x86_64 or aarch64", self.lock(platform="arm", status=1))

    def test_a_helper_without_a_lock_is_solved_once_and_travels_with_its_files(self):
        versions = {"squashfuse": "0.6.1", "squashfs-tools": "4.7.5", "libfuse3": "3.18.2"}
        self.offer(*(conda(name, {name: ""}, version) for name, version in versions.items()))
        fetch = ["fetch", "packing", "--platform", "aarch64", "-o"]
        self.assertIn("connected", self.tfbundle(*fetch, "a", "--offline", status=1).stderr)
        self.tfbundle(*fetch, "a")
        self.offer(conda("squashfuse", {}, "0.6.2"))
        self.tfbundle(*fetch, "b")
        self.tfbundle(*fetch, "c", "--offline", "--from", "a", "--cache", "another")
        for name in "abc":
            self.assertEqual(1, len(list(self.folder.glob(f"{name}/squashfuse-0.6.1*"))))


class Projects(DailyCase):
    def setUp(self):
        super().setUp()
        self.offer(wheel("for-x", {}), wheel("for-a", {}))
        self.write({"requirements.txt": MARKED})

    def names(self, path):
        return {file["name"] for file in read(path)["files"]} & {OWN, OTHER}

    def test_a_project_is_locked_for_another_processor_and_built_only_there(self):
        options = ("build", "paper", "--platform", OTHER_MACHINE)
        self.assertIn("srun ", self.tfbundle(*options, status=1).stderr)
        self.assertFalse((self.folder / "paper-bundle.json").exists())
        self.tfbundle(*options, "--lock-only")
        self.tfbundle("build", "paper", "--lock-only")
        self.assertEqual({OTHER}, self.names(self.folder / "paper-bundle.lock.json"))
        self.tfbundle("build", "paper", "--lock-only", "--platform", MACHINE)
        self.assertEqual({OWN}, self.names(self.folder / "paper-bundle.lock.json"))

    def test_a_checkout_takes_the_saved_nodes_platform_and_can_change_it(self):
        save_nodes(self, OTHER_MACHINE)
        self.here("init")
        self.assertEqual(OTHER_MACHINE, read(self.project / "tfbundle.json")["platform"])
        self.here("add", "--lock-only", "beta")
        self.assertEqual({OTHER}, self.names(self.project / "tfbundle.lock.json"))
        self.assertIn(" tfbundle run true", self.here("run", "true", status=1).stderr)
        self.here("lock", "--platform", MACHINE)
        self.here("run", "--no-bytecode", "--no-smoke", "true")
        self.assertEqual({OWN}, self.names(self.project / "tfbundle.lock.json"))


class Stacks(ChoiceCase):
    def new(self, *options, **how):
        return self.tfbundle("new", "lab", "--force", "--offline", *options, **how)

    def test_only_releases_with_cuda_are_listed_and_chosen(self):
        rows = json.loads(self.tfbundle("list", "--platform", "arm64", "--json").stdout)["recipes"]
        self.assertEqual(["jax", "torch"], [row["framework"] for row in rows])
        self.assertEqual({"real"}, {row["tested"] for row in rows})
        self.new("--torch", "--gpu", "GH200")
        self.assertEqual("aarch64", read(self.folder / "lab.json")["platform"])
        for option, old, nearest in (("--torch", "2.4", "2.11"), ("--jax", "0.4", "0.5")):
            said = self.new(option, old, "--platform", "aarch64", status=1).stderr
            self.assertSays(said, "have CUDA only from", f"To take it: {option} {nearest}")
            self.new(option, nearest, "--platform", "aarch64")

    def test_tensorflow_is_refused_for_a_gpu_and_the_remedy_works(self):
        tag = "cp312-cp312-manylinux2014_aarch64"
        self.offer(wheel("tensorflow", {}, "2.22.0", tag=tag))
        said = self.choose("tensorflow\n", "--platform", "aarch64", status=1)
        self.assertSays(said, "wheels for aarch64 have no CUDA", "--no-framework")
        self.assertIn("tensorflow", self.choose("", "--platform", "aarch64", "--no-framework"))
        keys = {"conda": ["python=3.12"], "pip": ["tensorflow"], "platform": "aarch64"}
        self.assertIn("have no CUDA", self.lock(**keys, cuda="12.9", status=1))
        self.assertIn("tensorflow", self.lock(**keys))
        said = self.tfbundle("fetch", "tf-2.22-cuda12.9", "--platform=arm64", "-o", "a", status=1)
        self.assertIn("list --platform aarch64", said.stderr)


class Bundles(shipping.ShippingCase):
    def test_nothing_plants_this_processors_programs_in_anothers_bundle(self):
        bundle = self.version()
        path = bundle / "share/tfbundle/manifest.json"
        path.write_text(json.dumps({**manifest_of(bundle), "platform": OTHER_MACHINE}))
        for words in (
            ("overlay", bundle, "mine"),
            ("ship", bundle, "site", "--packed"),
            ("export", bundle, "-o", "a.sif"),
        ):
            said = self.tfbundle(*words, status=1).stderr
            self.assertIn("tfbundle " + " ".join(map(str, words)), said)
        self.tfbundle("ship", bundle, "site")
        self.tfbundle("export", bundle, "-o", "a.tar")
        said = self.tfbundle("check", bundle, env=node(), status=18).stdout
        self.assertIn(f"is for {OTHER_MACHINE} processors, and this node is {MACHINE}", said)

    def test_a_library_must_load_with_the_largest_pages(self):
        small = packages.library("a.so", ("f",), flags=("-Wl,-z,max-page-size=4096",))
        offered = packages.python_double(), wheel("torch", {"torch/a.so": small})
        self.recipe(*offered)
        if MACHINE == "aarch64":
            self.refuse("torch/a.so", "pages of 64", "max-page-size=65536")
            self.recipe(*offered, optional={"*/torch/a.so": "our nodes have small pages"})
        self.build()
        self.assertEqual(MACHINE, manifest_of(self.bundle)["platform"])


class Probe(ProbeCase):
    @needs_mounts
    def test_amds_gpus_are_named_and_a_consoles_chip_is_not(self):
        self.make()
        device = "/sys/bus/pci/devices/0"
        setup = f"mount -t tmpfs none /sys; mkdir -p {device}; cd {device}; echo 0x1002 >vendor"
        for kind, env, status in (("0x120000", {}, 10), ("0x038000", node(gpus=[]), 12)):
            self.assertIn("are AMD's", self.inside(f"{setup}; echo {kind} >class", env, status))
        self.assertNotIn("AMD", self.inside(f"{setup}; echo 0x030000 >class", {}, 10))

    def test_grace_nodes_are_described_and_saved_with_their_platform(self):
        env = node("580.95.05", [Gpu("NVIDIA GH200 480GB", 90), Gpu("NVIDIA GB200", 100, bus=2)])
        said = self.tfbundle("check", "--save", env=env).stdout
        self.assertEqual(2, said.count("coherent with the CPU"))
        saved = read(self.env["HOME"] / ".config/tfbundle/nodes.json")["nodes"][0]
        self.assertEqual(
            (MACHINE, ["9.0", "10.0"]), (saved.get("platform", "x86_64"), saved["gpus"])
        )

    def test_cached_files_in_a_coherent_gpus_memory_do_not_make_it_busy(self):
        self.make(cuda="12.2", sass="90", ptx="90", isa="8.2", cudnn="8", version="2.15.0")
        for name, status in (("NVIDIA GH200 480GB", 0), ("NVIDIA H100", 13)):
            env = {**node(gpus=[Gpu(name, 90)]), "DOUBLE_UNOWNED_MIB": 8000}
            run(self.probe, "--pick", env=env, status=status)

    def test_activation_says_why_anothers_programs_do_not_start(self):
        self.make()
        with (self.bundle / "bin/tfbundle-run").open("r+b") as program:
            program.seek(18)
            program.write(b"\x15\0")
        said = run("bash", "-c", '. "$0"', self.bundle / "bin/activate", status=1).stderr
        self.assertIn("another processor", said)
