"""tf-2.12-cuda11.8, with every part real."""

import json
import signal
from pathlib import Path

from support.case import needs, run
from support.driver import node

from real.bundle_checks import SCRIPTS, BundleChecks, OldGlibcChecks, RealCase


class Bundle(BundleChecks, OldGlibcChecks, RealCase):
    name, smoke, lists_gpus = "tf-2.12-cuda11.8", "tensorflow-2", 1
    code = {30: "unsupported", 37: "native", 70: "native", 89: "native", 90: "jit", 120: "jit"}

    @needs("strace")
    def test_a_shipped_version_spares_a_shared_file_system(self):
        # Any other bundle may have been edited, so Python looks at each file that it imports.
        shipped = self.tfbundle("ship", self.root, self.folder / "envs", "--json")
        version = Path(json.loads(shipped.stdout)["path"])
        log = self.folder / "calls"
        trace = ["strace", "-f", "-s", 4096, "-e", "trace=%file", "-o", log]
        run(*trace, version / "bin/python", "-c", "import tensorflow")
        calls = [line for line in log.read_text().splitlines() if version.name in line]
        self.assertIn(len(calls), range(500, 3501))
        self.assertLessEqual(len({path.lstat().st_ino for path in self.root.rglob("*")}), 16000)

    def test_xlas_own_search_finds_the_bundles_ptxas_and_libdevice(self):
        (self.files / "nvvm/libdevice").mkdir(parents=True)
        (self.files / "ptxas").write_text("#!/bin/sh\necho 'Cuda compilation tools, V12.6.85'\n")
        (self.files / "ptxas").chmod(0o755)
        env = {"PATH": f"{self.files}:/usr/bin:/bin", "TF_CPP_VMODULE": "gpu_backend_lib=2"}
        result = run(self.python, SCRIPTS / "xla_search.py", env=env, cwd=self.files, status=None)
        self.assertEqual(f"{(self.root / 'bin/ptxas').resolve()}\n", result.stdout)
        self.assertIn(f"Found libdevice dir {self.root}/nvvm/libdevice", result.stderr)
        self.assertIn("V11.8", run(self.root / "bin/ptxas", "--version").stdout)

    def test_real_cudnn_8_aborts_without_our_libcuda_so_and_the_probe_sees_that(self):
        code = (
            "import ctypes; ctypes.CDLL('libcudnn.so.8')"
            ".cudnnCreateConvolutionDescriptor(ctypes.byref(ctypes.c_void_p()))"
        )
        run(self.python, "-c", code, env=node())
        alias = self.root / "lib/libcuda.so"
        self.addCleanup(alias.rename(self.root / "lib/hidden").rename, alias)
        words = "libcuda.so: cannot open"
        aborted = run(self.python, "-c", code, env=node(), status=-signal.SIGABRT)
        self.assertIn(words, aborted.stdout + aborted.stderr)
        self.assertIn(words, run(self.root / "bin/tfbundle-check", env=node(), status=17).stdout)

    def test_the_probes_kernel_compiles_for_kepler_with_this_ptxas(self):
        for release in ("8.0", "9.0", "10.0", "11.8"):
            self.tfbundle(
                "check", "--cuda", release, env={**node(), "DOUBLE_PTX_FOLDER": self.files}
            )
        kernels = list(self.files.glob("*.ptx"))
        self.assertEqual(5, len(kernels))
        for kernel in kernels:
            for generation in ("sm_35", "sm_37"):
                run(self.root / "bin/ptxas", "-arch", generation, "-o", self.folder / "out", kernel)
