"""What the packages around a framework need of a lock."""

import json

from support import packages
from support.machine import MACHINE, SUBDIR
from support.packages import conda, wheel

from offline.test_choice import ChoiceCase

TOOLS = f"""gxx_impl_{SUBDIR}=12 sysroot_{SUBDIR}=2.17 make=4 ninja=1 cuda-version=12.8
    cuda-cccl=12.8 cuda-nvcc-tools=12.8 cuda-nvcc-impl=12.8
    cuda-cudart-dev=12.8 cuda-driver-dev=12.8"""
METADATA = "Metadata-Version: 2.2\nName: {}\nVersion: 1.0\n"


class Neighbours(ChoiceCase):
    def setUp(self):
        super().setUp()
        self.offer_compiled("torch", "2.8.0", ["312"])
        for name, version in (tool.split("=") for tool in TOOLS.split()):
            self.offer(conda(name, {}, version))

    def test_a_package_that_runs_nvcc_brings_the_compilers(self):
        self.offer(wheel("deepspeed", {}), wheel("trainer", {}, requires=["deepspeed"]))
        self.choose("torch==2.8.0\ntrainer")
        self.assertIn("cuda-nvcc-tools", [file["name"] for file in self.locked["compilers"]])
        self.assertIn("deepspeed runs nvcc", self.said.stderr)

    def test_numbas_kernels_bring_libnvvm(self):
        self.offer(wheel("numba", {}), wheel("nvidia-cuda-nvcc-cu12", {}, "12.8.93"))
        self.assertNotIn("nvidia-cuda-nvcc-cu12", self.choose("torch==2.8.0\nnumba"))
        self.write({"a.py": "from numba import cuda"})
        self.assertIn("nvidia-cuda-nvcc-cu12", self.choose(""))

    def test_an_old_pytorch_keeps_pkg_resources(self):
        self.offer(conda("pip", {}, "2.0", depends=["python", "setuptools"]))
        self.offer(*(conda("setuptools", {}, one, depends=["python"]) for one in ("80.9", "84.0")))
        for torch, setuptools in {"2.0.1": "80.9", "2.4.1": "84.0"}.items():
            found = self.versions("--upgrade", conda=["python=3.11"], pip=[f"torch=={torch}"])
            self.assertEqual(setuptools, found["setuptools"])

    def test_mpi4py_brings_an_mpi_unless_the_site_provides_one(self):
        self.offer(wheel("mpi4py", {}, "4.1.0"), conda("mpich", {}))
        keys = {"conda": ["python=3.11"], "pip": ["mpi4py"]}
        self.assertIn("mpich", self.versions(**keys))
        self.assertNotIn("mpich", self.versions(optional={"*/mpi4py/MPI.*": "site"}, **keys))

    def test_of_two_packages_with_the_same_files_one_is_locked(self):
        self.offer(wheel("tensorboard", {}), wheel("tb-nightly", {}))
        self.offer(wheel("top", {}, requires=["tb-nightly"]))
        for lines in ("top\ntensorboard", "tb-nightly\ntensorboard"):
            self.assertNotIn("tb-nightly", self.choose(lines))
            self.assertIn("tb-nightly is required, and tensorboard takes its", self.said.stderr)

    def test_of_a_package_and_its_build_for_one_cuda_the_one_that_fits_is_locked(self):
        self.offer(*(wheel(name, {}) for name in ("graphs", "graphs-cu110", "graphs-cu121")))
        for build, kept in (("graphs-cu110", "graphs"), ("graphs-cu121", "graphs-cu121")):
            found = self.choose(f"torch==2.4.1\ngraphs\n{build}")
            self.assertEqual([kept], [name for name in found if name.startswith("graphs")])

    def offer_extension(self, *needs):
        files = {
            "setup.py": "ext_modules",
            "a.cu": "",
            "PKG-INFO": METADATA.format("torch_scatter"),
        }
        self.offer(packages.sdist("torch_scatter", files))
        self.offer(conda("pytorch_scatter", {}, depends=["python_abi 3.12.* *_cp312", *needs]))
        return self.choose("torch==2.8.0\ntorch-scatter", "--gpu", "8.0")

    def test_conda_forges_build_for_this_pytorch_and_cuda_is_taken(self):
        found = self.offer_extension("pytorch >=2.8.0,<2.9.0a0", "cuda-version >=12.9,<13")
        self.assertEqual((True, False), ("pytorch_scatter" in found, "torch-scatter" in found))
        self.assertNotIn("compilers", self.locked)

    def test_a_build_for_another_pytorch_is_not_and_the_compiling_is_announced(self):
        found = self.offer_extension("pytorch >=2.7.1,<2.8.0a0", "cuda-version >=12.9,<13")
        self.assertNotIn("pytorch_scatter", found)
        self.assertSays(self.said.stderr, "torch-scatter has no wheel", "compute capability 8.0")

    def test_a_build_for_the_cpu_is_not_taken(self):
        self.assertNotIn("pytorch_scatter", self.offer_extension("pytorch >=2.8.0,<2.9.0a0"))

    def test_a_later_glibc_is_taken_for_a_wheel_in_place_of_a_source(self):
        self.offer(packages.sdist("fast", {"PKG-INFO": METADATA.format("fast")}))
        self.offer(wheel("fast", {}, tag=f"cp312-abi3-manylinux_2_28_{MACHINE}"))
        self.offer(wheel("top", {}, requires=["fast"]))
        self.choose("top")
        self.assertEqual("2.28", self.recipe["glibc"])

    def test_rust_gets_its_compiler_and_the_crates_of_its_own_lock(self):
        self.offer(conda("rust", {}), wheel("maturin", {}), conda(f"gxx_impl_{SUBDIR}", {}, "13"))
        source = 'source = "registry+https://github.com/rust-lang/crates.io-index"'
        lock = f'[[package]]\nname = "a"\nversion = "0.1.0"\n{source}\nchecksum = "{"1" * 64}"\n'
        files = {"pyproject.toml": '[build-system]\nrequires = ["maturin"]', "src/lib.rs": ""}
        files |= {"Cargo.toml": '[dependencies]\na = "0.1"', "PKG-INFO": METADATA.format("fast")}
        self.offer(packages.sdist("fast", files))
        self.assertIn("no Cargo.lock", self.choose("fast", status=1))
        files["PKG-INFO"] = METADATA.format("faster")
        self.offer(packages.sdist("faster", {**files, "Cargo.lock": lock}))
        self.choose("faster")
        self.assertIn("rust", [file["name"] for file in self.locked["compilers"]])
        self.assertSays(json.dumps(self.locked["build_requirements"]), "a-0.1.0.crate", "1" * 64)
