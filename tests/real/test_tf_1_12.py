"""tf-1.12-cuda9 on NVIDIA's real cudart, cuBLAS, cuRAND, cuSPARSE, cuDNN and NCCL for CUDA 9.0.

The runfile around them, cuFFT, cuSOLVER, CUPTI and ptxas are stand-ins.
"""

import filecmp
import json
import shutil
import subprocess

from support import packages, real, runfile, stand_ins
from support.case import ROOT, Case, manifest_of, run
from support.driver import Gpu, node

from real.bundle_checks import BundleChecks, LinksDriverChecks, RealCase

NAME = "tf-1.12-cuda9"
QUICK = ["--from", real.DOWNLOADS, "--no-bytecode"]
SEVEN = [f"libcu{name}.so.9.0" for name in ("dart", "blas", "fft", "rand", "solver", "pti")]
SEVEN.append("libcudnn.so.7")


def probe(bundle, status=17, **gpu):
    env = node(gpus=[Gpu(**gpu)])
    return json.loads(run(bundle / "bin/tfbundle-check", "--json", env=env, status=status).stdout)


def loaded_by(found):
    return sorted(row["name"] for row in found["libraries"] if row["path"])


class Bundle(BundleChecks, LinksDriverChecks, RealCase):
    name, xla_variable, xla_folder = NAME, "TF_XLA_FLAGS", "/nvvm/libdevice"
    code = {**RealCase.code, 70: "native", 75: "unsupported"}

    def test_nvidias_own_libraries_are_in_it_and_the_probe_loads_all_that_tensorflow_does(self):
        parts = real.cuda_9_0()
        for name in ("cudart", "cublas", "curand", "cusparse"):
            self.assertTrue(filecmp.cmp(parts[name], self.root / f"lib/lib{name}.so", False))
        self.assertTrue(filecmp.cmp(parts["cudnn-7.4"], self.root / "lib/libcudnn.so", False))
        self.assertEqual(sorted(SEVEN), loaded_by(probe(self.root)))
        alone = run(real.opener(), self.root / "lib/libcusolver.so", status=None)
        self.assertIn("GOMP_critical_end", alone.stdout + alone.stderr)

    def test_nccl_is_a_recorded_gap_that_names_the_way_out(self):
        gaps = manifest_of(self.root)["gaps"]
        (reason,) = {gap["reason"] for gap in gaps if gap.get("library") == "libnccl.so.2"}
        self.assertIn("--cuda-from", reason)

    def test_a_foreign_environment_with_this_tensorflow_is_checked_like_the_bundle(self):
        venv = self.folder / "venv"
        run(self.python, "-m", "venv", "--without-pip", "--system-site-packages", venv)
        found = json.loads(self.tfbundle("check", venv, "--json", env=node(), status=17).stdout)
        self.assertEqual(sorted(set(SEVEN) - {"libcupti.so.9.0"}), loaded_by(found))
        self.assertEqual(("9.0", "native"), (found["cuda"], found["gpus"][0]["code"]))
        self.assertIn("cuBLAS SGEMM failed", found["problem"])


class CudaFrom(Case):
    def site(self, cudnn):
        """A site's modules: a toolkit, a cuDNN and an NCCL, each in its own directory."""
        parts = real.cuda_9_0()
        files = stand_ins.toolkit(real.part("cuda-9.2"), "9.0.176", real=parts)
        (self.files / "cuda").mkdir()
        subprocess.run(
            ["tar", "-xC", self.files / "cuda"], input=packages.tar_bytes(files), check=True
        )
        for folder, name in ((cudnn, "libcudnn.so.7"), ("nccl", "libnccl.so.2")):
            (self.files / folder / "lib").mkdir(parents=True)
            (self.files / folder / "lib" / name).symlink_to(parts[folder])
        return [f"--cuda-from={self.files / folder}" for folder in ("cuda", cudnn, "nccl")]

    def test_the_shipped_recipe_takes_a_sites_real_libraries_with_nccl(self):
        real.download(NAME)
        self.tfbundle(
            "build", NAME, "-o", self.bundle, "--offline", *QUICK, *self.site("cudnn-7.4")
        )
        moved = self.bundle.rename(self.folder / "moved here")
        self.tfbundle("verify", moved)
        self.assertEqual([], [gap for gap in manifest_of(moved)["gaps"] if "nccl" in gap["file"]])
        self.assertEqual(sorted([*SEVEN, "libnccl.so.2"]), loaded_by(probe(moved)))
        code = (
            "import tensorflow as tf; from tensorflow.contrib.nccl.python.ops import nccl_ops;"
            "nccl_ops._validate_and_load_nccl_so(); print(tf.Session().run(tf.constant(10) + 32));"
            "print(open('/proc/self/maps').read())"
        )
        self.assertSays(
            run(moved / "bin/python", "-c", code).stdout, "42\n", f"{moved}/lib/libnccl"
        )

    def test_another_releases_cuda_is_refused(self):
        real.download(NAME)
        command = ["build", NAME, "--offline", *QUICK, "--cuda-from", real.part("cuda-9.2")]
        self.assertIn("needs libcublas.so.9.0", self.tfbundle(*command, status=1).stderr)

    def test_a_released_lock_of_tensorflow_1_6_builds_and_only_cudnn_7_0_passes(self):
        recipe = ROOT / "tests/released/format-1/tf-1.6.json"
        real.download(recipe)
        command = ["build", recipe, "-o", self.bundle, "--offline", "--force", *QUICK]
        for cudnn, words in (("cudnn-7.4", "any cuDNN but 7.0"), ("cudnn-7.0", "cuBLAS SGEMM")):
            self.assertIn(
                "This lock keeps its packages", self.tfbundle(*command, *self.site(cudnn)).stderr
            )
            self.assertIn(words, probe(self.bundle)["problem"])
            shutil.rmtree(self.files)
            self.files.mkdir()


class StandIns(Case):
    """Toolkits that lack something, and the runfile's forms. These need no real library."""

    def build_with(self, form, without, *arguments, **options):
        real.download(NAME)
        recipe = real.with_stand_ins(NAME, self.files, form, without, with_real=False)
        command = ["build", recipe, "-o", self.bundle, *QUICK, "--no-smoke", *arguments]
        return self.tfbundle(*command, **options)

    def refuse_without(self, part, *words):
        self.assertSays(self.build_with("skip-quoted", [part], status=1).stderr, *words)
        self.assertFalse(self.bundle.exists())

    def test_a_cublas_without_set_math_mode_fails_the_build_by_name(self):
        self.refuse_without(
            "cublasSetMathMode",
            "cublasSetMathMode",
            "libcublas.so.9.0",
            "libtensorflow_framework.so",
            "tensorflow-gpu",
        )

    def test_a_missing_cudnn_fails_the_build(self):
        self.refuse_without("libcudnn", "needs libcudnn.so.7")

    def test_a_missing_libdevice_fails_the_build(self):
        self.refuse_without("libdevice", "no package provides libdevice")

    def test_every_header_form_gives_the_same_toolkit(self):
        toolkits = []
        for form in runfile.FORMS:
            self.build_with(form, [], "--force")
            files = manifest_of(self.bundle)["files"]
            toolkits.append([file for file in files if file["package"] == "cuda"])
            self.assertEqual(toolkits[0], toolkits[-1])
        self.assertIn("lib64/libcupti.so.9.0", [file["path"] for file in toolkits[0]])
        self.assertFalse((self.files / "ran").exists())

    def test_a_stand_in_links_and_imports_what_its_model_does(self):
        model = real.part("cuda-9.2") / "lib/libcufft.so.9.2"
        (self.files / "a.so").write_bytes(stand_ins.stand_in(model, "libcufft.so.9.0", ()))
        imports = sorted(stand_ins.imports_of(model))
        self.assertGreater(len(imports), 100)
        self.assertEqual(imports, sorted(stand_ins.imports_of(self.files / "a.so")))
