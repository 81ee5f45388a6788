"""Whose GPU code decides where a bundle runs, and what becomes of packages that want the GPU."""

import json

from support.case import Case, manifest_of, variables_of
from support.driver import Gpu, node
from support.packages import Program, conda, library, python_double, sdist, wheel
from support.probing import ProbeCase, fatbin, with_gpu_code

LIBDEVICE = conda("toolkit", {"lib/libdevice.10.bc": "x"})


def code(sass, ptx=""):
    return with_gpu_code(fatbin(sass, ptx, "7.0"))


def on(capability):
    return node(gpus=[Gpu(capability=capability)])


class Deciding(ProbeCase):
    def test_a_helper_in_the_frameworks_wheel_rules_no_gpu_out(self):
        files = {"torch/lib/libtorch_cuda.so": code("70 80")}
        for name in (
            "libcusparseLt-f80c68d1.so.0",
            "libtorch_nvshmem.so",
            "libtorch_cuda_linalg.so",
        ):
            files[f"torch/lib/{name}"] = code("80")
        self.recipe(python_double(), LIBDEVICE, wheel("torch", files, "2.2.2"), cuda="12.1")
        self.build()
        self.probe = self.bundle / "bin/tfbundle-check"
        self.assertEqual("native", self.found(on(75), 0)["gpus"][0]["code"])
        self.assertIn("libtorch_cuda.so has no code", self.found(on(90), 14)["problem"])

    def test_the_kernels_beside_cudnn_count(self):
        self.make("12.1", "70 80", cudnn="9", more={"lib/libcudnn_cnn.so.9": code("75 80")})
        self.assertIn("libcudnn_cnn.so.9 has no code", self.found(on(70), 14)["problem"])

    def test_the_cufft_of_cuda_11_7_is_not_promised_on_ada(self):
        for sass, capability, answer in (
            ("80 86", 89, "no FFT"),
            ("80 86", 86, "native"),
            ("80 86 90", 89, "native"),
        ):
            cufft = {"lib/libcufft.so.10": code(sass)}
            self.make("11.7", "80", cudnn="8", more=cufft, opens=["libcufft.so.10"])
            self.assertEqual(answer, self.found(on(capability), 0)["gpus"][0]["code"])


class Promises(Case):
    def answer(self, line, gpu):
        (self.folder / "needs.txt").write_text(line)
        (self.folder / "lab.json").unlink(missing_ok=True)
        arguments = ("-r", "needs.txt", "--gpu", gpu, "--driver", "580.95.05", "--offline")
        said = self.tfbundle("new", "lab", *arguments, status=None)
        return said.stdout + said.stderr

    def test_what_new_says_of_pytorch(self):
        for line, gpu, words in (
            ("torch==2.2.2", "7.0", "yes: native"),
            ("torch==2.2.2", "9.0", "yes: native"),
            ("torch==2.4.1", "9.0", "yes: native"),
            ("torch==2.5.1", "7.5", "yes: native"),
            ("torch==2.10.0", "7.0", "yes: native"),
            ("torch==2.11.0", "7.5", "yes: native"),
            ("torch==2.0.1", "8.9", "yes: native"),
            ("torch==1.13.1", "8.6", "yes: native"),
            ("torch==1.11.0", "8.9", "yes: native"),
            ("torch==1.11.0", "9.0", "yes: slow first start"),
            ("torch==1.12.1+cu113", "8.0", "not measured: nothing known"),
            ("torch==1.7.1+cu110", "9.0", "1.7: no code for this GPU"),
        ):
            self.assertIn(words, self.answer(line, gpu), (line, gpu))

    def test_a_stack_must_fit_every_gpu_that_is_named(self):
        self.tfbundle("new", "lab", "--torch", "--gpu", "9.0", "--gpu", "sm_70,8.0", "--offline")
        recipe = json.loads((self.folder / "lab.json").read_text())
        self.assertEqual(["7.0", "8.0", "9.0"], recipe["gpus"])
        self.assertIn("torch==2.10.0", recipe["pip"])
        arguments = ("--torch", "2.0", "--gpu", "9.0", "--gpu", "8.0", "--offline")
        said = self.tfbundle("new", "old", *arguments, status=1).stderr
        self.assertIn("no code for this GPU (9.0)", said)


class Compiled(ProbeCase):
    """The "Python" here records what a source's build is told, and delivers a wheel ready made."""

    def prepare(self, made, cuda="12.1", with_nvcc=True, **keys):
        built = wheel("gather", {"gather/_ops.so": made})
        (self.folder / built.file).write_bytes(built.data)
        script = f"""#!/bin/sh
while [ $# -gt 0 ] && [ "$1" != --wheel-dir ]; do shift; done
[ $# -gt 0 ] || exit 0
mkdir -p "$2"; cp '{self.folder / built.file}' "$2"; env >'{self.folder}/told'
"""
        python = conda("python", {"bin/python3.9": Program(script)}, "3.9.1")
        source = sdist("gather", {"pyproject.toml": "", "src/kernel.cu": ""})
        path = self.recipe(python, LIBDEVICE, source, cuda=cuda, **keys).with_suffix(".lock.json")
        tool = conda("tools", {"bin/nvcc" if with_nvcc else "bin/make": Program("#!/bin/sh\n")})
        self.server.offer(tool)
        more = {"format": 2, "compiled": ["gather"], "compilers": [tool.lock_entry()]}
        path.write_text(json.dumps({**json.loads(path.read_text()), **more}))
        self.probe = self.bundle / "bin/tfbundle-check"

    def test_the_build_is_told_the_recipes_gpus_as_far_as_nvcc_knows_them(self):
        for cuda, keys, for_torch, for_cmake in (
            ("12.1", {}, "6.0;7.0;8.0;9.0+PTX", "60-real;70-real;80-real;90"),
            ("12.1", {"gpus": ["8.9", "7.5"]}, "7.5;8.9+PTX", "75-real;89"),
            ("11.7", {"gpus": ["8.9", "9.0"]}, "8.6+PTX", "86"),
            ("12.8", {"gpus": ["10.3", "12.0"]}, "10.0;12.0+PTX", "100-real;120"),
        ):
            self.prepare(code("70", "70"), cuda, **keys)
            self.build("--force")
            told = variables_of((self.folder / "told").read_text())
            self.assertEqual(
                [for_torch, for_cmake, "1"],
                [told[name] for name in ("TORCH_CUDA_ARCH_LIST", "CUDAARCHS", "FORCE_CUDA")],
            )

    def test_the_probe_reads_what_was_compiled(self):
        self.prepare(code("80", "80"), gpus=["8.0"])
        self.build()
        self.assertEqual("jit", self.found(on(90), 0)["gpus"][0]["code"])
        found = self.found(on(70), 14)
        self.assertIn("_ops.so, which the build compiled for gather", found["problem"])
        self.assertIn("--gpu 7.0", found["remedy"])

    def test_a_source_that_ignores_the_named_gpus_stops_the_build(self):
        self.prepare(code("52 60"), gpus=["8.0"])
        self.refuse("_ops.so' has no code for compute capability 8.0", "build of gather")
        self.prepare(code("52 60"), gpus=["8.0"], optional={"*/_ops.so": "not used"})
        self.build()

    def test_cuda_code_is_not_compiled_without_nvcc_unless_the_recipe_says_so(self):
        self.prepare(library("_ops.so"), "11.7", with_nvcc=False)
        self.refuse("src/kernel.cu", "--cuda-from DIR", "CUDA 11.7")
        self.assertFalse((self.folder / "told").exists())
        self.prepare(library("_ops.so"), "11.7", with_nvcc=False, variables={"FORCE_CUDA": "0"})
        self.build()


def nvidias(name):
    return library(name, (name.split(".")[0],))


def linking(*names):
    return library("user.so", links=tuple(nvidias(name) for name in names))


class GpuPackages(Case):
    def offer(self, files, name="p", cuda="12.1"):
        own = ("libcublas.so.12", "libcurand.so.10", "libcudnn.so.9") if cuda else ()
        files = {f"p/{file}": content for file, content in files.items()}
        files["p/core.so"] = library("core.so", ("PyInit_core",))
        self.recipe(
            python_double(),
            LIBDEVICE,
            conda("libraries", {f"lib/{soname}": nvidias(soname) for soname in own}),
            wheel(name, files),
            **({"cuda": cuda} if cuda else {}),
        )

    def test_one_whose_gpu_code_cannot_load_stops_the_build(self):
        self.offer({"cuda.so": linking("libcublas.so.11")})
        self.refuse("needs libcublas.so.11", "CUDA 12.1 has libcublas.so.12", "p could not use")
        self.offer({"cuda.so": linking("libcublas.so.12", "libcudnn.so.8")})
        self.refuse("libcudnn.so.8", "p could not use")
        engine = linking("libcublas.so.12", "libnvinfer.so.8")
        self.offer({"cuda.so": linking("libcublas.so.12", "libcufft.so.11"), "trt.so": engine})
        self.refuse("libcufft.so.11")
        self.offer({"blas.so": linking("libcublas.so.11"), "rand.so": linking("libcurand.so.10")})
        self.refuse("libcublas.so.11")
        self.offer({"cuda.so": linking("libcublas.so.11")}, name="p-gpu", cuda=None)
        self.refuse("libcublas.so.11", "p-gpu could not use")

    def test_one_that_reaches_the_gpu_another_way_does_not(self):
        sound = {"cuda12.so": linking("libcublas.so.12")}
        for lacking in ("libcublas.so.11", "libcudnn.so.8", "libnvinfer.so.8"):
            self.offer({**sound, "other.so": linking(lacking)})
            self.assertIn(f"'other.so' lacks {lacking}", self.build("--force").stderr)
        self.offer({"cuda.so": linking("libcublas.so.11")}, cuda=None)
        self.build("--force")


class HelperPrograms(Case):
    def test_one_that_understates_its_glibc_does_not_raise_the_bundles(self):
        source = '__attribute__((section(".interp"))) const char loader[] = "/lib/ld.so";'
        program = Program(library("server", calls=("getrandom",), source=source))
        self.recipe(python_double(), wheel("board", {"board/bin/server": program}))
        said = self.build().stderr
        self.assertIn("its program 'server' needs glibc 2.25", said)
        self.assertNotIn("warning", said)
        manifest = manifest_of(self.bundle)
        self.assertEqual("2.17", manifest["needs"].get("glibc", "2.17"))
        self.assertEqual(["needs glibc 2.25"], [gap["problem"] for gap in manifest["gaps"]])
        self.recipe(python_double(), wheel("nvidia-cuda-nvcc-cu12", {"nvidia/ptxas": program}))
        self.build("--force")
        self.assertEqual("2.25", manifest_of(self.bundle)["needs"]["glibc"])
