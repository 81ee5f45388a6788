"""bin/tfbundle-check against the driver double, stage by stage."""

import json
import os
import pwd
import shutil
import unittest

from support import packages
from support.case import manifest_of, needs_mounts, run
from support.driver import Gpu, driver_folder, host_has_driver, node
from support.probing import ProbeCase, fatbin, kernel_module, with_gpu_code

without_driver = unittest.skipIf(host_has_driver(), "this machine has a real driver")


class Host(ProbeCase):
    def test_a_glibc_that_is_too_old_comes_before_the_driver(self):
        libc = packages.library("libc.so.6", ("brand_new",), versioned="GLIBC_2.99")
        self.make(more={"lib/a.so": packages.library("a.so", calls=("brand_new",), links=(libc,))})
        self.assertIn("the bundle needs 2.99", self.found(node("367.48"), 18)["problem"])

    @needs_mounts
    def test_a_cpu_without_what_the_files_need(self):
        self.make(more={"lib/a.so": packages.library("a.so", ("f",), flags=("-Wl,-z,x86-64-v2",))})
        (self.folder / "cpuinfo").write_text("flags\t\t: fpu cx16 popcnt ssse3 sse4_1 avx2\n")
        self.assertIn(
            "lacks avx sse4_2,", self.inside("mount --bind cpuinfo /proc/cpuinfo", node(), 18)
        )


class Driver(ProbeCase):
    def setUp(self):
        super().setUp()
        self.make()

    @without_driver
    def test_a_login_node_or_a_container(self):
        self.assertSays(self.text({}, 10), "no NVIDIA driver", "GPU node")
        self.assertIsNone(self.found({}, 10)["recipes"])

    @needs_mounts
    @without_driver
    def test_a_container_without_nv(self):
        setup = (
            "mkdir -p r/.singularity.d r/b; mount --bind out r/b;"
            "for d in proc dev usr lib lib64; do mkdir r/$d; mount --rbind /$d/ r/$d; done;"
            "exec /usr/sbin/chroot r /b/bin/tfbundle-check"
        )
        self.assertIn("--nv", self.inside(setup, {}, 10))

    def test_it_names_the_library_and_both_versions(self):
        driver = self.found(node("384.81"), 0)["driver"]
        self.assertEqual(str(driver_folder("384.81") / "libcuda.so.384.81"), driver["library"])
        self.assertEqual(("384.81", "9.0"), (driver["version"], driver["cuda"]))

    def test_each_way_of_being_broken_is_told_apart(self):
        for faults, words in {
            "cuDriverGetVersion=34": "is a stub",
            "cuInit=34": "is a stub",
            "cuInit=803": "does not match the kernel module",
            "cuInit=804": "does not allow forward compatibility",
            "cuInit=802": "fabric manager",
            "cuInit=304": "refused",
            "cuInit=1": "does not start",
            "cuInit=crash": "crashed (Segmentation fault)",
            "cuInit=hang": "hung for 1 s",
            "cuDeviceGetCount=999": "cannot count",
            "cuDeviceGetName=999": "cannot describe",
            "cuDevicePrimaryCtxRetain=999": "gives no context",
            "cuDevicePrimaryCtxRetain=crash": "while opening the GPU",
            "cuModuleLoadDataEx=221": "JIT compiler is missing",
            "cuModuleLoadDataEx=223": "JIT compiler is disabled",
        }.items():
            with self.subTest(faults):
                limit = ["--timeout=1"] if "hang" in faults else []
                self.assertIn(words, self.found(node(faults=faults), 16, *limit)["problem"])

    def test_a_file_that_is_no_driver(self):
        for data, words in {
            b"x" * 999: "does not load",
            packages.library("libcuda.so.1"): "lacks cuInit",
        }.items():
            (self.files / "libcuda.so.1").write_bytes(data)
            self.assertIn(words, self.found({"LD_LIBRARY_PATH": self.files}, 16)["problem"])

    @needs_mounts
    def test_an_upgrade_without_a_reboot_and_a_missing_uvm(self):
        old = node("384.81", faults="cuInit=100")
        self.assertSays(
            self.inside(kernel_module("384.66"), old, 16),
            "libcuda.so.384.81",
            "version 384.66",
            "reboot",
        )
        self.assertIn("no GPU is visible", self.inside(kernel_module("384.81"), old, 12))
        self.inside(kernel_module("384.66"), {**old, "CUDA_VISIBLE_DEVICES": ""}, 12)
        bare_dev = "mount -t tmpfs none /dev; touch /dev/null"
        self.assertIn("nvidia-modprobe -u", self.inside(bare_dev, node(faults="cuInit=999"), 16))
        self.assertIn(
            "does not start",
            self.inside(bare_dev + " /dev/nvidia-uvm", node(faults="cuInit=999"), 16),
        )

    def test_minor_version_compatibility_needs_its_floor_and_machine_code(self):
        self.make("11.8", "70 80", "80", "7.8", "8")
        found = self.found(node("470.82.01"), 0)
        self.assertEqual(
            (True, ["4.3", "7.4"]),
            (found["driver"]["minor_version_compatibility"], found["gpus"][0]["kernels"]),
        )
        self.assertIn("450.80.02", self.found(node("450.51.06"), 11)["problem"])
        self.make("11.8", "70", "70", "7.8", "8")
        self.assertIn(
            "only PTX 7.8", self.found(node("470.82.01", [Gpu(capability=80)]), 11)["problem"]
        )


class Gpus(ProbeCase):
    def test_an_empty_or_masked_list(self):
        self.make()
        self.found(node(gpus=[]), 12)
        for mask in ("", "-1", "NoDevFiles", "7"):
            self.assertIn(
                f"is '{mask}'", self.found({**node(), "CUDA_VISIBLE_DEVICES": mask}, 12)["problem"]
            )

    def test_each_gpu_is_described_with_and_without_nvml(self):
        self.make()
        gpus = [Gpu('A "b"', mode=3, holder=os.getpid(), bus=0x83), Gpu(bus=0x0A)]
        holder = {
            "pid": os.getpid(),
            "name": "MATLAB",
            "user": pwd.getpwuid(os.getuid()).pw_name,
            "memory": 300 << 20,
        }
        for env, holders in (
            (node(gpus=gpus), [holder]),
            (node(gpus=gpus, nvml=False), None),
            (node(gpus=gpus, faults="nvmlInit_v2=crash"), None),
        ):
            first, second = self.found(env, 0)["gpus"]
            wanted = {
                "index": 0,
                "smi_index": 1,
                "name": 'A "b"',
                "uuid": gpus[0].uuid,
                "bus_id": "0000:83:00.0",
            }
            wanted.update(
                memory=16 << 30, compute_mode="exclusive", holders=holders, exit_code=13, ok=False
            )
            self.assertEqual(wanted, {key: first[key] for key in wanted})
            self.assertEqual((0, True), (second["smi_index"], second["ok"]))

    def test_every_gpu_busy(self):
        self.make()
        for env, words in (
            (node(gpus=[Gpu(mode=3, holder=1)]), "exclusive mode"),
            (node("384.81", [Gpu(mode=3, holder=1)]), "exclusive mode"),
            (node(gpus=[Gpu(mode=2)]), "prohibits"),
            (node(faults="cuDevicePrimaryCtxRetain=2"), "memory"),
            (node(faults="cuMemAlloc_v2=2"), "memory"),
        ):
            self.assertIn(words, self.found(env, 13)["problem"])

    def test_native_jit_and_unsupported_code(self):
        self.make("12.2", "52 90a 100f", "75 121a", "8.2", "8")
        code = {
            50: "unsupported",
            53: "native",
            70: "unsupported",
            86: "jit",
            90: "native",
            91: "jit",
            103: "native",
            120: "jit",
        }
        gpus = [Gpu(capability=capability, bus=capability) for capability in code]
        self.assertEqual(
            list(code.values()),
            [gpu["code"] for gpu in self.found(node("580.95.05", gpus), 0)["gpus"]],
        )
        self.assertIn(
            "_tf.so has no code for compute capability 5.0",
            self.found(node(gpus=gpus[:1]), 14)["problem"],
        )
        self.assertIn("first start is slow", self.text(node(gpus=gpus[3:4]), 0))

    def test_cuda_10_or_cudnn_7_on_ampere_is_a_failure(self):
        for cuda, cudnn in (("10.2", "8"), ("11.0", "7")):
            self.make(cuda, "70 80", cudnn=cudnn)
            found = self.found(node(gpus=[Gpu("A100", 80)]), 14)
            self.assertIn("wrong numbers", found["problem"])
            self.assertIn({"name": "tf-2.12-cuda11.8", "code": "native"}, found["recipes"])
            self.assertNotIn("cuda10", str(found["recipes"]))

    def test_gpu_code_that_cannot_be_read_is_not_guessed_at(self):
        whole = fatbin("70", "70", "6.0")
        for data in (whole[:-8], whole[:20] + b"\xff" * 12 + whole[32:], b"\1" * 16):
            self.make(
                more={"lib/libcurand.so.9.0": with_gpu_code(data)}, opens=["libcurand.so.9.0"]
            )
            self.assertFalse(manifest_of(self.bundle)["needs"]["gpu_code_complete"])
            self.assertEqual("not measured", self.found(node(), 0)["gpus"][0]["code"])

    def test_the_earliest_failing_stage_gives_the_exit_status(self):
        self.make()
        self.found(
            node(gpus=[Gpu(bus=1), Gpu(capability=30, bus=2)], faults="cuLaunchKernel=idle"), 14
        )


class Kernel(ProbeCase):
    def setUp(self):
        super().setUp()
        self.make()

    def test_it_runs_at_the_baseline_and_the_bundles_version(self):
        self.assertEqual(["4.3", "6.0"], self.found(node(), 0)["gpus"][0]["kernels"])

    def test_every_way_of_failing(self):
        for faults, words in {
            "cuLaunchKernel=idle": "1024 of 1024 words",
            "cuMemcpyDtoH_v2=flip": "1 of 1024 words",
            "cuCtxSynchronize=719": "did not run",
            "cuModuleLoadDataEx=218": "cannot compile PTX 4.3",
            "cuLaunchKernel=crash": "crashed",
            "cuCtxSynchronize=hang": "hung",
        }.items():
            with self.subTest(faults):
                limit = ["--timeout=1"] if "hang" in faults else []
                self.assertIn(words, self.found(node(faults=faults), 15, *limit)["problem"])

    def test_a_wrong_kernel_would_not_pass(self):
        program = self.probe.read_bytes()
        for right, wrong in (
            (b"%r5, %r6, %r7", b"%r5, %r7, %r6"),
            (b"%r4, 4;", b"%r4, 8;"),
            (b"%r<9>", b"%r<8>"),
        ):
            self.assertIn(right, program)
            self.probe.write_bytes(program.replace(right, wrong))
            self.found(node(), 15)

    def test_one_hung_gpu_does_not_hide_a_good_one(self):
        env = node(gpus=[Gpu(bus=1), Gpu(bus=2)], faults="cuLaunchKernel@1=hang")
        self.assertEqual(
            [15, 0], [gpu["exit_code"] for gpu in self.found(env, 0, "--timeout", "2")["gpus"]]
        )


class Libraries(ProbeCase):
    def setUp(self):
        super().setUp()
        self.make()

    def test_they_resolve_to_the_bundle_past_decoys_and_compute(self):
        for name in ("libcublas.so.9.0", "libcudnn.so.7"):
            (self.files / name).write_bytes(packages.library(name))
        env = node()
        env["LD_LIBRARY_PATH"] = f"{self.files}:{env['LD_LIBRARY_PATH']}"
        self.assertSays(
            self.text(env, 0), "BUNDLE/lib/libcudnn.so.7", "SGEMM matches", "convolution matches"
        )
        found = self.found({**env, "LD_PRELOAD": self.files / "libcudnn.so.7"}, 17)
        self.assertIn(f"came from outside the bundle: {self.files}", found["problem"])

    def test_a_purged_library(self):
        (self.bundle / "lib/libcublas.so.9.0").unlink()
        self.assertIn("libcublas.so.9.0 does not load", self.found(node(), 17)["problem"])

    def test_every_way_of_failing(self):
        for faults, words in {
            "cublasCreate_v2=1": "SGEMM failed with status 1",
            "cublasSgemm_v2=idle": "480 of 480 values",
            "cudnnCreate=4": "convolution failed with status 4",
            "cudnnConvolutionForward=flip": "1 of 320 values",
            "cudnnConvolutionForward=crash": "libraries crashed",
        }.items():
            with self.subTest(faults):
                self.assertIn(words, self.found(node(faults=faults), 17)["problem"])

    def test_a_long_jit_is_not_called_a_pass(self):
        self.make("11.8", "70", "70", "7.8", "8")
        env = node(gpus=[Gpu(capability=90)], faults="cublasCreate_v2=hang")
        self.assertIn("--timeout 3600", self.found(env, 17, "--timeout=1")["remedy"])


class Framework(ProbeCase):
    def test_it_runs_only_when_asked_on_one_gpu_that_passed(self):
        self.make(python='echo "tfbundle-check: passed: on $CUDA_VISIBLE_DEVICES"')
        gpus = [Gpu(mode=2), Gpu(bus=2), Gpu(bus=3)]
        self.assertEqual(
            [None] * 3, [gpu["framework"] for gpu in self.found(node(gpus=gpus), 0)["gpus"]]
        )
        found = self.found(node(gpus=gpus), 0, "--framework")
        self.assertEqual(
            [None, f"on {gpus[1].uuid}", None], [gpu["framework"] for gpu in found["gpus"]]
        )

    def test_anything_but_its_own_word_of_success_is_a_failure(self):
        for script, words in {
            "echo 'tfbundle-check: failed: no GPU'; exit 1": "no GPU",
            "true": "status 0",
            "kill -ILL $$": "Illegal",
        }.items():
            self.make(python=script)
            self.assertIn(words, self.found(node(), 17, "--framework")["problem"])


class Command(ProbeCase):
    def test_tfbundle_check_runs_the_named_or_the_active_bundles_probe(self):
        self.make()
        self.assertEqual(
            self.text(node(), 0), self.tfbundle("check", self.bundle, env=node()).stdout
        )
        active = {**node("367.48"), "TFBUNDLE_ROOT": self.bundle}
        self.assertEqual(
            str(self.bundle),
            json.loads(self.tfbundle("check", "--json", env=active, status=11).stdout)["bundle"],
        )

    def test_a_node_is_checked_before_anything_is_downloaded(self):
        self.assertIn(
            "right at PTX 4.3 and 6.0",
            self.tfbundle("check", "--cuda", "9.0", env=node("384.81")).stdout,
        )
        output = self.tfbundle("check", "--cuda", "11.8", env=node("410.48"), status=11).stdout
        self.assertIn(", tf-1.12-cuda9 (not measured), tf-1.13-cuda10, tf-1.15-cuda10\n", output)
        self.tfbundle("check", "--cuda", "13.0", env=node("580.95.05"), status=14)
        output = self.tfbundle("check", env=node(gpus=[Gpu("H100", 90)])).stdout
        self.assertIn(" tf-2.12-cuda11.8 (slow first start),", output)

    def test_mistakes_are_explained(self):
        self.make()
        for arguments, words in {
            ("--cuda", "9.7"): "is not one of",
            ("--timeout=x",): "whole number",
            ("--host", "--framework"): "needs a bundle",
            ("--picky",): "unknown",
        }.items():
            self.assertIn(words, run(self.probe, *arguments, status=2).stderr)
        self.assertIn("outside a bundle", run(shutil.copy(self.probe, self.files), status=1).stderr)
        manifest = self.bundle / "share/tfbundle/manifest.json"
        manifest.write_text(manifest.read_text().split('"libraries"')[0])
        self.assertIn("damaged", run(self.probe, env=node(), status=1).stderr)

    def test_list_answers_from_a_login_node(self):
        for arguments, wanted in {
            "--driver 470.82 --gpu 7.0": ["not measured", "yes", "yes"],
            "--driver 470.82 --gpu 9.0": ["no", "no", "no"],
            "--driver 535.104.05 --gpu sm_90": ["no", "no", "yes"],
            "--driver 450.51": ["yes", "yes", "no"],
            "--driver 450.80": ["yes", "yes", "yes"],
            "--driver 384.66": ["no", "no", "no"],
            "--gpu 3.0": ["no", "no", "no"],
        }.items():
            rows = json.loads(self.tfbundle("list", *arguments.split(), "--json").stdout)["recipes"]
            runs = {row["name"]: row["runs"] for row in rows}
            names = ("tf-1.12-cuda9", "tf-1.13-cuda10", "tf-2.12-cuda11.8")
            self.assertEqual(wanted, [runs[name] for name in names], arguments)
        self.assertIn("Driver Version", self.tfbundle("list", "--driver", "11.4", status=2).stderr)
        self.assertIn("compute capability", self.tfbundle("list", "--gpu", "7", status=2).stderr)
