"""`tfbundle check` on virtual environments, with a real Python and made-up frameworks."""

import json
import subprocess
import sys

from support.case import Case
from support.driver import Gpu, host_has_driver, library_double, node
from support.machine import MACHINE
from support.packages import as_bytes, library
from support.probing import fatbin, with_gpu_code

from offline.test_audit import run_path

OTHERS = ("cudart.so.12", "cublasLt.so.12", "cufft.so.11", "cusolver.so.11", "cusparse.so.12")
TO_WHEELS = run_path("$ORIGIN/../nvidia/all/lib:$ORIGIN/../../nvidia/all/lib", "enable")
# Each framework's Python ends the check at once, with the words that a real one would reach.
PASSES = "import os; print('tfbundle-check: passed: by ' + __name__, flush=True); os._exit(0)"
READS_SOURCE = """import inspect, os
print("tfbundle-check: passed:", inspect.stack()[-2].code_context[0].strip(), flush=True)
os._exit(0)"""


class EnvironmentCase(Case):
    def setUp(self):
        super().setUp()
        self.root = self.folder / 'an "odd"\\ env é'
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", self.root], check=True)
        (self.site,) = self.root.glob("lib/python*/site-packages")
        self.wheels = self.site / "nvidia/all/lib"

    def write(self, folder, files):
        for name, data in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(as_bytes(data))

    def install_cuda(self):
        files = {f"lib{name}": library(f"lib{name}") for name in OTHERS}
        files.update({name: library_double(name) for name in ("libcublas.so.12", "libcudnn.so.9")})
        self.write(self.wheels, files)
        return files

    def install_torch(self, sass="70"):
        cuda = self.install_cuda()
        links = tuple(cuda[name] for name in ("libcublas.so.12", "libcudnn.so.9"))
        files = {
            "__init__.py": PASSES,
            "version.py": "__all__ = ['cuda', 'hip']\ncuda: Optional[str] = '12.1'\n",
            "_C.so": with_gpu_code(fatbin(sass, "", "8.1"), links),
        }
        self.write(self.site / "torch", files)

    def install_tensorflow(self, info="{'cuda_version': '12.2', 'cudnn_version': '9'}"):
        framework = library("libtensorflow_framework.so.2", flags=TO_WHEELS)
        files = {
            "__init__.py": PASSES,
            "libtensorflow_framework.so.2": framework,
            "python/platform/build_info.py": f"build_info = {info}",
            "python/_pywrap_tensorflow_internal.so": library(
                "_pywrap.so", links=(framework,), flags=run_path("$ORIGIN/..", "enable")
            ),
        }
        self.write(self.site / "tensorflow", files)
        self.write(self.site, {"numpy.py": ""})

    def install_jax(self, source=""):
        files = {
            "jax/__init__.py": PASSES,
            "jaxlib/__init__.py": "",
            "jax_plugins/xla_cuda12/__init__.py": source,
            "jax_plugins/xla_cuda12/xla_cuda_plugin.so": library("plugin.so", flags=TO_WHEELS),
        }
        self.write(self.site, files)

    def check(self, status, *arguments, env=None):
        command = ["check", self.root, "--json", *arguments]
        return json.loads(self.tfbundle(*command, env=env or node(), status=status).stdout)

    def with_module(self):
        """A node with a site's module, whose cuBLAS is empty."""
        self.write(self.files, {"libcublas.so.12": library("libcublas.so.12")})
        return {**node(), "LD_LIBRARY_PATH": f"{self.files}:{node()['LD_LIBRARY_PATH']}"}


class Working(EnvironmentCase):
    def assertPasses(self, framework, cuda):
        # A file of the framework's name in the working directory is not the framework.
        (self.folder / f"{framework}.py").write_text("raise SystemExit(1)")
        found = self.check(0, "--framework")
        (gpu,) = found["gpus"]
        self.assertEqual((cuda, str(self.root)), (found["cuda"], found["environment"]["path"]))
        self.assertEqual(
            (True, True, f"by {framework}"), (gpu["sgemm"], gpu["convolution"], gpu["framework"])
        )
        self.assertIn(
            str(self.wheels / "libcudnn.so.9"), [row["path"] for row in found["libraries"]]
        )

    def test_pytorch(self):
        self.install_torch()
        self.assertPasses("torch", "12.1")
        self.assertIn("_C.so has no code", self.check(14, env=node(gpus=[Gpu("A", 80)]))["problem"])
        self.check(11, env=node("470.82.01"))
        self.check(17, env=node(faults="cublasSgemm_v2=idle"))

    def test_the_checks_source_can_be_read_as_triton_reads_it(self):
        self.install_torch()
        self.write(self.site / "torch", {"__init__.py": READS_SOURCE})
        self.assertEqual("import torch", self.check(0, "--framework")["gpus"][0]["framework"])

    def test_tensorflow(self):
        self.install_cuda()
        self.install_tensorflow()
        self.assertPasses("tensorflow", "12.2")

    def test_a_tensorflow_that_does_not_name_its_cuda_is_known_by_its_version(self):
        self.install_cuda()
        self.install_tensorflow("OrderedDict([('is_cuda_build', True)])")
        self.write(
            self.site, {"tensorflow-2.22.0.dist-info/WHEEL": f"Tag: a-b-manylinux_2_27_{MACHINE}"}
        )
        self.assertPasses("tensorflow", "12.9")

    def test_jax_whose_newer_plug_ins_outrank_a_module(self):
        self.install_cuda()
        self.install_jax()
        self.assertPasses("jax", "12.0")
        self.check(17, env=self.with_module())
        self.install_jax("_load_nvidia_libraries()")
        self.check(0, env=self.with_module())

    def test_the_framework_that_uses_the_gpu_is_chosen_and_others_are_named(self):
        self.install_torch()
        self.install_tensorflow("{'is_cuda_build': False}")
        self.install_jax()
        result = self.tfbundle("check", self.root, env=node())
        self.assertIn("PyTorch in", result.stdout)
        self.assertEqual("The environment also holds JAX, which is not checked.\n", result.stderr)

    def test_libraries_without_a_framework(self):
        self.install_cuda()
        self.assertTrue(self.check(0)["gpus"][0]["sgemm"])
        self.tfbundle("check", self.root, "--framework", env=node(), status=2)


class Broken(EnvironmentCase):
    def test_a_missing_library_is_named_even_on_a_login_node(self):
        self.install_cuda()
        self.install_tensorflow()
        (self.wheels / "libcufft.so.11").unlink()
        self.assertIn("opens libcufft.so.11", self.check(17)["problem"])
        if not host_has_driver():
            self.assertIn("libcufft.so.11", self.tfbundle("check", self.root, status=10).stdout)

    def test_a_modules_library_that_wins_is_named(self):
        self.install_torch()
        self.assertIn(
            f"{self.files}/libcublas.so.12", self.check(17, env=self.with_module())["problem"]
        )

    def test_a_build_for_the_cpu_or_an_empty_environment(self):
        self.assertIn("holds no TensorFlow", self.check(17)["problem"])
        self.install_cuda()
        self.install_tensorflow("{'is_cuda_build': False}")
        self.assertIn("TensorFlow cannot use a GPU", self.check(17, "--framework")["problem"])

    def test_without_a_cublas_of_its_own_the_framework_has_to_compute(self):
        files = {
            "__init__.py": "exit('no kernel')",
            "_C.so": with_gpu_code(fatbin("70", "", "6.5")),
        }
        self.write(self.site / "torch", files)
        self.assertIn("no kernel", self.check(17)["problem"])

    def test_damage_never_gives_a_yes(self):
        self.install_torch()
        for path in (self.site / "torch/_C.so", self.wheels / "libcublas.so.12"):
            whole = path.read_bytes()
            for data in (b"", whole[:100], whole[: len(whole) // 2]):
                path.write_bytes(data)
                # The host may have a cuBLAS 12 of its own, which cannot compute on the double.
                self.check(17)
            path.write_bytes(whole)
        for path in self.root.glob("bin/python*"):
            path.unlink()
            path.symlink_to("/gone/python")
        self.assertIn("make the environment again", self.check(1)["error"])
