"""Verdicts that are easy to get wrong: full GPUs, MPS, drivers of another age, the order of
loading, and damaged manifests."""

import json
import random
import subprocess
import sys

from support import packages
from support.case import ROOT, manifest_of, needs_mounts, run
from support.driver import Gpu, driver_folder, library_double, node
from support.probing import ProbeCase, fatbin, kernel_module, with_gpu_code

GOMP = packages.library("libgomp.so.1", ("GOMP_critical_end",))
SOLVER = packages.library("libcusolver.so.9.0", calls=("GOMP_critical_end",))


class Busy(ProbeCase):
    def setUp(self):
        super().setUp()
        self.make(python="echo out of memory; exit 1")

    def test_a_gpu_that_fills_up_is_busy_at_every_stage(self):
        env = node(state=self.files)
        command = [sys.executable, ROOT / "tools/gpu-check/hold.py"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, env=env, **pipes) as holder:
            holder.stdout.readline()
            self.found(env, 17, "--framework")
            for free, arguments, words in (
                (900, ["--framework"], "only 900 MiB of the GPU's memory are free"),
                (400, [], "SGEMM failed with status 3"),
                (200, [], "filled the GPU's memory"),
            ):
                print(free, file=holder.stdin, flush=True)
                holder.stdout.readline()
                self.assertIn(words, self.found(env, 13, *arguments)["problem"])

    def test_a_full_gpu_excuses_no_wrong_number(self):
        self.found(node(gpus=[Gpu(holder=1)], faults="cudnnCreate=4"), 13)
        self.found(node(gpus=[Gpu(holder=1)], faults="cudnnConvolutionForward=flip"), 17)

    def test_refusals_are_told_apart_wherever_the_driver_gives_them(self):
        """The codes and their meanings are those of cuda.h."""
        for code, status, words in (
            (46, 13, "exclusive mode"),
            (807, 13, "MPS server"),
            (808, 13, "MPS server"),
            (809, 13, "MPS server"),
            (805, 16, "MPS daemon"),
            (806, 16, "MPS server"),
            (102, 16, "no licence"),
        ):
            for function in ("cuInit", "cuDevicePrimaryCtxRetain"):
                self.assertIn(
                    words, self.found(node(faults=f"{function}={code}"), status)["problem"]
                )
        self.found(node(faults="cuModuleLoadDataEx=2"), 13)
        self.assertIn("MPS", self.found(node(faults="cuInit=hang"), 16, "--timeout=1")["remedy"])


class Ages(ProbeCase):
    def runs(self, name, arguments):
        rows = json.loads(self.tfbundle("list", *arguments.split(), "--json").stdout)["recipes"]
        return [f"{row['runs']}: {row['why']}" for row in rows if name in ("*", row["name"])]

    def test_a_driver_and_a_gpu_that_cannot_go_together(self):
        for driver, capability, status, words in (
            ("595.45.04", 70, 14, "580"),
            ("580.95.05", 35, 14, "470"),
            ("470.82.01", 90, 11, "520"),
            ("535.104.05", 120, 11, "570"),
        ):
            gpu = f"{capability // 10}.{capability % 10}"
            for answer in self.runs("*", f"--driver {driver} --gpu {gpu}"):
                self.assertRegex(answer, f"^no: .*{words}")
            env = node(driver, [Gpu(capability=capability)])
            found = json.loads(self.tfbundle("check", "--json", env=env, status=status).stdout)
            self.assertIn(words, found["problem"])
            self.assertEqual([], found["recipes"])
        self.tfbundle("check", env=node("580.95.05", [Gpu(capability=70)]))

    def test_what_the_list_does_not_claim(self):
        for name, arguments, words in (
            ("tf-2.10-cuda11.2", "--gpu 8.9", "yes: native"),
            ("tf-2.10-cuda11.2", "--gpu 9.0", "not promised"),
            ("tf-2.12-cuda11.8", "--gpu 9.0", "yes: slow first start"),
            ("tf-2.15-cuda12.2", "--gpu 12.0", "not promised"),
            ("tf-2.22-cuda12.9", "--gpu 12.0", "yes: slow first start"),
            ("tf-1.12-cuda9", "--gpu 7.5", "no: on Turing it needs a patched cuBLAS"),
            ("tf-1.4-cuda8", "--driver 367.48", "no: the driver is too old"),
            ("tf-1.4-cuda8", "--driver 375.26", "yes"),
            ("tf-0.11-cuda8", "--gpu 2.0", "no: no code"),
        ):
            self.assertRegex(self.runs(name, arguments)[0], f"^{words}", (name, arguments))

    def test_ptx_of_the_newest_releases_needs_their_driver(self):
        self.make("13.0", "75", "75", "9.5", "9")
        found = self.found(node("610.43.02", [Gpu(capability=90)]), 11)
        self.assertIn("only PTX 9.5", found["problem"])

    def test_turing_needs_the_patched_cublas_9_0(self):
        env = node(gpus=[Gpu("RTX 2080", 75)])
        self.make()
        self.assertIn("--cuda-from", self.found(env, 14)["remedy"])
        patched = {
            "lib/libcublas.so.9.0.480": library_double("libcublas.so.9.0"),
            "lib/libcublas.so.9.0": packages.Link("libcublas.so.9.0.480"),
        }
        self.make(more=patched)
        self.found(env, 0)

    def test_the_update_of_cuda_8_needs_its_own_driver(self):
        runtime = {"lib/libcudart.so.8.0.61": packages.library("libcudart.so.8.0")}
        self.make("8.0", "52", "52", "5.0", more=runtime, opens=["libcudart.so.8.0"])
        self.assertIn("375.26", self.found(node("367.48", [Gpu(capability=52)]), 11)["problem"])
        self.found(node("375.26", [Gpu(capability=52)]), 0)

    @needs_mounts
    def test_a_forward_compatible_library_without_a_gpu_needs_no_reboot(self):
        self.make()
        for env in (node(gpus=[]), {**node(), "CUDA_VISIBLE_DEVICES": "7"}):
            self.assertIn("no GPU is visible", self.inside(kernel_module("470.82.01"), env, 12))

    @needs_mounts
    def test_a_gpu_that_the_driver_has_not_taken(self):
        self.make()
        device = "/sys/bus/pci/devices/0"
        setup = f"mount -t tmpfs none /sys; mkdir -p {device}; cd {device}; echo 0x10de >vendor"
        output = self.inside(f"{setup}; echo 0x030200 >class", node(gpus=[]), 12)
        self.assertSays(output, "has not taken it", "580 or earlier")
        self.assertIn("scheduler", self.inside(f"{setup}; echo 0x068000 >class", node(gpus=[]), 12))

    @needs_mounts
    def test_a_job_that_is_confined_to_its_gpus_has_been_granted_them(self):
        self.make()
        env = {**node(gpus=[Gpu(bus=1), Gpu(bus=2)]), "PBS_JOBID": "7"}
        setup = kernel_module("535.104.05") + "; cd /proc/driver/nvidia; mkdir -p gpus/1 gpus/2"
        self.inside(setup, env, 12)
        self.inside(setup + " gpus/3", env, 0)


class Order(ProbeCase):
    def test_a_library_gets_the_help_that_the_framework_gives_it_and_no_more(self):
        files = {"lib/libgomp.so.1": GOMP, "lib/libcusolver.so.9.0": SOLVER}
        self.make(more=files, links=(SOLVER, GOMP))
        loaded = {row["name"]: row["path"] for row in self.found(node(), 0)["libraries"]}
        self.assertEqual(str(self.bundle / "lib/libcusolver.so.9.0"), loaded["libcusolver.so.9.0"])
        with self.assertRaisesRegex(AssertionError, "needs the symbol GOMP_critical_end"):
            self.make(more=files, links=(GOMP,), opens=["libcusolver.so.9.0"])

    def test_a_cusolver_that_nothing_uses_and_that_cannot_load_is_left_out(self):
        link = packages.Link("libcusolver.so.9.0")
        self.make(more={"lib/libcusolver.so.9.0": SOLVER, "lib/libcusolver.so": link})
        self.assertEqual([], list(self.bundle.rglob("libcusolver*")))
        self.make(more={"lib/libcusolver.so.9.0": packages.library("libcusolver.so.9.0")})
        self.assertTrue((self.bundle / "lib64/libcusolver.so").exists())

    def test_cudnn_8_finds_the_driver_without_its_version_and_the_probe_sees_it_if_not(self):
        name = "libcudnn_cnn_infer.so.8"
        source = (
            "void *dlopen(const char *, int);"
            '__attribute__((constructor)) static void start(void) { dlopen("libcuda.so", 2); }'
        )
        part = packages.library(name, source=source)
        self.make("11.8", cudnn="8", more={f"lib/{name}": part}, opens=[name])
        self.assertFalse((driver_folder("535.104.05") / "libcuda.so").exists())
        self.assertFalse((self.bundle / "lib64/libcuda.so").exists())
        self.assertIn(f"BUNDLE/lib/{name}", self.text(node(), 0))
        (self.bundle / "lib/libcuda.so").unlink()
        self.assertIn("libcuda.so: cannot open", self.found(node(), 17)["problem"])

    def test_tensorflow_up_to_1_7_takes_only_its_own_cudnn(self):
        self.make(version="1.7.1")
        self.found({**node(), "DOUBLE_CUDNN": 7005}, 0)
        problem = self.found({**node(), "DOUBLE_CUDNN": 7301}, 17)["problem"]
        self.assertSays(problem, "any cuDNN but 7.0", "is cuDNN 7.3")
        self.make(version="1.8.0")
        self.found({**node(), "DOUBLE_CUDNN": 7301}, 0)


class DamagedManifest(ProbeCase):
    def setUp(self):
        super().setUp()
        code = with_gpu_code(fatbin("70", "70", "6.0"))
        self.make(more={"lib/libcurand.so.9.0": code}, opens=["libcurand.so.9.0"])
        self.path = self.bundle / "share/tfbundle/manifest.json"
        self.whole, self.manifest = self.path.read_bytes(), manifest_of(self.bundle)

    def refuse_manifest(self, data):
        self.path.write_bytes(data)
        result = run(self.probe, env=node(), status=1)
        self.assertEqual("", result.stdout)
        self.assertSays(result.stderr, self.path)

    def test_one_that_is_cut_or_zeroed_anywhere(self):
        end = self.whole.rindex(b"}")
        for at in [0, 1, end, *random.Random(1).sample(range(end), 60)]:
            self.refuse_manifest(self.whole[:at])
            self.refuse_manifest(self.whole[:at] + b"\0" + self.whole[at + 1 :])
        self.refuse_manifest(self.whole + b"\0")
        self.refuse_manifest(self.whole * 2)
        self.refuse_manifest(b"[" * 100_000)

    def test_one_with_any_key_of_its_needs_misspelt_or_of_the_wrong_type(self):
        for part in (self.manifest["needs"], self.manifest["needs"]["gpu_code"][0]):
            for key, value in list(part.items()):
                part[key] = 9
                self.refuse_manifest(json.dumps(self.manifest).encode())
                part[key + "x"] = value
                del part[key]
                self.refuse_manifest(json.dumps(self.manifest).encode())
                part[key] = part.pop(key + "x")
        for key, value in (("cuda", "nine"), ("libraries", [""]), ("libraries", ["a"] * 65)):
            needs = {**self.manifest["needs"], key: value}
            self.refuse_manifest(json.dumps({**self.manifest, "needs": needs}).encode())

    def test_another_layout_of_the_same_json_is_no_damage(self):
        self.path.write_text(
            json.dumps(self.manifest, indent=1, sort_keys=True).replace("\n", "\r\n")
        )
        self.found(node(), 0)

    def test_a_bundle_without_one_is_not_taken_for_an_environment(self):
        self.path.unlink()
        self.assertSays(self.tfbundle("check", self.bundle, env=node(), status=1).stderr, self.path)
