"""C, C++ and CUDA code is compiled with nothing of the host's but its shell and utilities."""

import json
import re
import shutil
from pathlib import Path

from support import real
from support.additions import AdditionCase
from support.case import manifest_of, needs, run
from support.packages import sdist

CODE = Path(__file__).with_name("code")
AREA = """import numpy
from pycocotools import mask
print(mask.area(mask.encode(numpy.ones((6, 7), "u1", order="F"))))"""
MODULE = """#include <Python.h>
#define JOIN(a, b) a##b
#define INIT(name) JOIN(PyInit_, name)
static struct PyModuleDef module = { PyModuleDef_HEAD_INIT, "module", "compiled" };
PyMODINIT_FUNC INIT(NAME)(void) { return PyModule_Create(&module); }
"""
TORCH_CMAKE = """cmake_minimum_required(VERSION 3.20)
project(e C CXX)
find_package(Python COMPONENTS Interpreter Development.Module REQUIRED)
execute_process(COMMAND ${Python_EXECUTABLE} -c
    "import torch; print(torch.utils.cmake_prefix_path, end='')" OUTPUT_VARIABLE torch_files)
find_package(Torch REQUIRED PATHS ${torch_files})
python_add_library(c MODULE e.c WITH_SOABI)
add_definitions(-DNAME=c)
target_link_libraries(c PRIVATE torch)
install(TARGETS c DESTINATION .)
"""
TWICE = "import torch, twice; print(twice.twice(torch.tensor([1.0, 21.0])).tolist())"


class CompilerCase(AdditionCase):
    def setUp(self):
        super().setUp()
        self.bare = self.without_compilers()
        self.env.update(self.bare)

    def use(self, *command, env=None, **options):
        return super().use(*command, env={**self.bare, **(env or {})}, **options)

    def new(self, *arguments, **keys):
        """Writes a recipe as `tfbundle new` does, with these keys on top."""
        self.tfbundle("new", "draft", "--offline", *arguments)
        self.lock(extends="draft.json", **keys)

    def bring(self, *names):
        for name in names:
            shutil.copy(CODE / name, self.home)

    def assertHasKernel(self, library, architecture):
        tools = real.part("cuobjdump") / "bin"
        self.assertIn(architecture, run(tools / "cuobjdump", "--list-elf", library).stdout)


class Sources(CompilerCase):
    def test_pycocotools_is_compiled_once_and_the_same_each_time(self):
        self.make(conda=["python=3.9", "libstdcxx"], pip=["pycocotools==2.0.2", "numpy<2"])
        self.assertIn("Compiling pycocotools", self.said.stderr)
        self.assertEqual("42\n", self.python(AREA).stdout)
        first = manifest_of(self.root)
        self.assertEqual("2.17", first["needs"]["glibc"])
        self.assertEqual([], [file for file in first["files"] if "toolchain" in file["path"]])
        arguments = ("--offline", "--from", real.DOWNLOADS, "--force")
        self.assertNotIn("Compiling pycocotools", self.build(*arguments).stderr)
        self.assertTrue(first == manifest_of(self.bundle))
        shutil.rmtree(self.store)
        self.bundle = self.folder / "another place"
        self.assertIn("Compiling pycocotools", self.build(*arguments).stderr)
        self.assertTrue(first == manifest_of(self.bundle))

    def test_an_old_python_and_a_source_that_does_not_declare_its_tools(self):
        self.make(conda=["python=3.6", "libstdcxx"], pip=["pycocotools==2.0.0", "numpy"])
        self.assertEqual("42\n", self.python(AREA).stdout)

    def test_a_failure_shows_the_first_error_and_the_log(self):
        setup = "from setuptools import *\n"
        setup += "setup(name='p', version='1.0', ext_modules=[Extension('e', ['e.c'])])"
        source = sdist("p", {"setup.py": setup, "e.c": "#include <absent.h>\n"})
        (self.folder / source.file).write_bytes(source.data)
        file = {"name": "p", "version": "1.0", "path": source.file, "as": "sdist"}
        self.lock(conda=["python=3.11"], files=[file])
        arguments = ("--offline", "--from", real.DOWNLOADS)
        message = self.refuse("first error is:\n  | e.c:1:10: fatal error", arguments=arguments)
        self.assertIn("-DNDEBUG", Path(re.search("log is in (.*)", message)[1]).read_text())

    def test_meson_and_cmake_projects(self):
        files = {
            "pyproject.toml": '[build-system]\nrequires = ["{0}"]\nbuild-backend = "{1}"\n'
            '[project]\nname = "{2}"\nversion = "1.0"\n',
            "e.c": MODULE,
            "meson.build": "project('e', 'c')\nimport('python').find_installation(pure: false)"
            ".extension_module('{2}', 'e.c', c_args: '-DNAME={2}', install: true)\n",
            "CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(e C)\n"
            "find_package(Python COMPONENTS Interpreter Development.Module REQUIRED)\n"
            "python_add_library({2} MODULE e.c WITH_SOABI)\nadd_definitions(-DNAME={2})\n"
            "install(TARGETS {2} DESTINATION .)\n",
        }
        rows = (
            ("meson-python", "mesonpy", "m"),
            ("scikit-build-core", "scikit_build_core.build", "c"),
        )
        for row in rows:
            (self.folder / row[2]).mkdir()
            for name, text in files.items():
                text = text if name == "e.c" else text.format(*row)
                (self.folder / row[2] / name).write_text(text)
        self.make(
            conda=["python=3.11", "pip"],
            files=[{"name": n, "version": "1.0", "folder": n} for n in "mc"],
        )
        self.assertEqual(
            "compiled\n" * 2,
            self.python("import c, m\nprint(c.__doc__, m.__doc__, sep='\\n')").stdout,
        )


class PyTorch(CompilerCase):
    def test_a_source_archive_with_a_cuda_extension(self):
        files = {name: (CODE / name).read_text() for name in ("torch_twice.cu",)}
        files["PKG-INFO"] = "Metadata-Version: 2.2\nName: twice\nVersion: 1.0\n"
        files["setup.py"] = """from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension
setup(name="twice", version="1.0", cmdclass={"build_ext": BuildExtension},
      ext_modules=[CUDAExtension("twice", ["torch_twice.cu"])])"""
        source = sdist("twice", files)
        (self.folder / source.file).write_bytes(source.data)
        file = {"name": "twice", "version": "1.0", "path": source.file, "as": "sdist"}
        self.new("--torch", "2.4", files=[file], gpus=["8.9"])
        self.make()
        self.assertEqual("[2.0, 42.0]\n", self.python(TWICE).stdout)
        self.assertHasKernel(next(self.root.glob("lib/*/site-packages/twice*.so")), "sm_89")
        code = manifest_of(self.root)["needs"]["gpu_code"][-1]
        self.assertEqual(
            ("twice", ["89"], ["89"]), (code["compiled_for"], code["sass"], code["ptx"])
        )
        self.assertFalse((self.root / "bin/nvcc").exists())

    def test_a_cmake_project_finds_torch_and_cuda(self):
        files = {
            "PKG-INFO": "Metadata-Version: 2.2\nName: c\nVersion: 1.0\n",
            "pyproject.toml": '[build-system]\nrequires = ["scikit-build-core", "torch"]\n'
            'build-backend = "scikit_build_core.build"\n[project]\nname = "c"\nversion = "1.0"\n',
            "e.c": MODULE,
            "CMakeLists.txt": TORCH_CMAKE,
        }
        source = sdist("c", files)
        (self.folder / source.file).write_bytes(source.data)
        file = {"name": "c", "version": "1.0", "path": source.file, "as": "sdist"}
        self.new("--torch", "2.9", files=[file], gpus=["8.9"])
        self.make()
        self.assertEqual("compiled\n", self.python("import torch, c; print(c.__doc__)").stdout)

    def test_extensions_triton_and_torch_compile_in_a_bundle_with_compilers(self):
        self.new("--torch", "2.4", "--compilers")
        self.make(place="moved")
        self.home = self.home.rename(self.folder / "plain")
        self.bring("torch_twice.cu", "torch_uses.py")
        said = self.use(
            self.root / "bin/python", "torch_uses.py", env={"TORCH_CUDA_ARCH_LIST": "7.0"}
        )
        self.assertEqual(["extension 42", "compiled 42", "triton ELF"], said.stdout.splitlines())
        self.assertHasKernel(next(self.home.rglob("twice.so")), "sm_70")
        self.assertIn("release 12.1", self.shell('"$CUDA_HOME/bin/nvcc" --version').stdout)


class TensorFlow(CompilerCase):
    def test_an_op_with_a_cuda_kernel(self):
        self.lock(extends="tf-2.15-cuda12.2", compilers=True)
        self.make()
        self.bring("tf_twice.cpp", "tf_twice.cu")
        ask = "import json, tensorflow as tf; c = tf.sysconfig\n"
        ask += "print(json.dumps([c.get_compile_flags(), c.get_link_flags()]))"
        compiling, linking = json.loads(self.python(ask).stdout)
        self.shell("nvcc -c -arch=sm_70 -Xcompiler -fPIC -o kernel.o tf_twice.cu")
        self.use(
            *(self.root / "bin/g++", "-shared", "-fPIC", "-o", "op.so", "tf_twice.cpp", "kernel.o"),
            *(*compiling, *linking, f"-L{self.root}/lib64", "-lcudart"),
        )
        self.assertHasKernel(self.home / "op.so", "sm_70")
        use = "import tensorflow as tf; op = tf.load_op_library('./op.so')\n"
        use += "print(op.twice([1.0, 21.0]).numpy())"
        self.assertEqual("[ 2. 42.]\n", self.python(use).stdout)


@needs("/usr/local/cuda/bin/nvcc")
class SiteToolkit(CompilerCase):
    def test_nvcc_comes_from_the_site_where_conda_forge_has_none(self):
        self.make(
            "--cuda-from",
            "/usr/local/cuda",
            cuda="11.8",
            compilers=True,
            conda=["libstdcxx", "libzlib"],
        )
        self.bring("tf_twice.cu")
        said = self.shell("nvcc -v -shared -arch=sm_80 -Xcompiler -fPIC -o a.so tf_twice.cu").stderr
        self.assertNotIn("/usr/local/cuda", said)
        self.assertIn(
            ".nv_fatbin", run("readelf", "--wide", "--sections", self.home / "a.so").stdout
        )
