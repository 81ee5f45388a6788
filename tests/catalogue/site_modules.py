"""Which ptxas, libdevice and driver the frameworks' compilers get under a site's module."""

import re

from support.case import run
from support.driver import node


def site_module(folder):
    (folder / "nvvm/libdevice").mkdir(parents=True)
    (folder / "nvvm/libdevice/libdevice.10.bc").write_text("the site's")
    return {"CUDA_ROOT": folder, "CUDA_HOME": folder, "CUDA_PATH": folder}


class JaxChecks:
    def test_a_sites_cuda_root_does_not_reach_xla(self):
        code = (
            "from jax._src import compiler;"
            "options = compiler.get_compile_options(1, 1).executable_build_options;"
            "print(options.debug_options.xla_gpu_cuda_data_dir)"
        )
        output = run(self.python, "-c", code, env=site_module(self.files)).stdout
        self.assertTrue(output.startswith(str(self.root)), output)


class TorchChecks:
    def test_a_sites_libdevice_does_not_reach_triton_but_the_users_own_does(self):
        code = (
            "from torch._inductor.runtime import compile_tasks; from triton import knobs;"
            "compile_tasks._set_triton_libdevice_path_impl(); print(knobs.nvidia.libdevice_path)"
        )
        env = site_module(self.files)
        ours = f"{self.root}/nvvm/libdevice/libdevice.10.bc\n"
        self.assertEqual(ours, run(self.python, "-c", code, env=env).stdout)
        env["TRITON_LIBDEVICE_PATH"] = "/mine"
        self.assertEqual("/mine\n", run(self.python, "-c", code, env=env).stdout)
        env["TFBUNDLE_TRITON_LIBDEVICE_PATH"] = "/mine"
        self.assertEqual(ours, run(self.python, "-c", code, env=env).stdout)

    def test_triton_finds_the_driver_without_ldconfig(self):
        code = (
            "import subprocess; from triton.backends.nvidia import driver;"
            "subprocess.check_output = None; print(*driver.libcuda_dirs())"
        )
        env = node("580.95.05", nvml=False)
        self.assertEqual(
            env["LD_LIBRARY_PATH"] + "\n", run(self.python, "-c", code, env=env).stdout
        )


class LaterPtxasChecks:
    """TensorFlow 1.15 has CUDA 11's ptxas."""

    def test_it_compiles_the_kernel_that_xla_compares_products_with(self):
        library = next(self.root.glob("lib/*/*/*/python/_pywrap_tensorflow_internal.so"))
        kernels = re.findall(rb"\.version \d\.\d\s+\.target[^\0]*", library.read_bytes())
        (kernel,) = {text for text in kernels if b"__xla_fp32_comparison" in text}
        (self.files / "a.ptx").write_bytes(kernel)
        for generation in ("sm_35", "sm_60", "sm_75"):
            run(self.root / "bin/ptxas", "-arch", generation, "a.ptx", cwd=self.files)

    def test_xla_gets_it_only_on_a_driver_that_can_load_its_output(self):
        code = "import os, tensorflow; print(os.environ['XLA_FLAGS'].split('\"')[1])"
        for driver, has_ptxas in (("410.48", False), ("470.82.01", True)):
            folder = self.root / run(self.python, "-c", code, env=node(driver)).stdout.strip()
            self.assertEqual(has_ptxas, (folder / "bin/ptxas").exists())
            self.assertTrue((folder / "nvvm/libdevice/libdevice.10.bc").exists())
