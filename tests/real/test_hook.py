"""What the start-up hook does in a real Python 3.6: pip, caches, HDF5, children and embedding."""

import os
import pickle
from pathlib import Path

from support import real
from support.case import run, write_locked
from support.driver import Gpu, node
from support.packages import PLACEHOLDER, Program, conda, library, wheel

from real.test_python import PythonCase

SCRIPTS = Path(__file__).with_name("scripts")
SITE = "lib/python3.6/site-packages"


class HookCase(PythonCase):
    def python(self, code, *arguments, **options):
        return run(self.bundle / "bin/python", "-c", code, *arguments, **options)


class Pip(HookCase):
    def setUp(self):
        super().setUp()
        self.recipe(wheel("p", {"p.py": "print('old')"}))
        self.build()
        newer = wheel("p", {"p.py": "print('new')"}, "2.0")
        self.wheel = self.files / newer.file
        self.wheel.write_bytes(newer.data)

    def install(self, *words, **options):
        return run(self.bundle / "bin/pip", "install", "--no-index", self.wheel, *words, **options)

    def test_installing_elsewhere_takes_nothing_from_the_bundle_and_what_it_installs_runs(self):
        mine = self.folder / "mine"
        forced = {"PIP_BREAK_SYSTEM_PACKAGES": 1}
        for words, env, folder in (
            (["--prefix", mine / "a"], {}, mine / "a" / SITE),
            (["--root", mine / "b"], forced, f"{mine}/b{self.bundle}/{SITE}"),
            (["--force-reinstall"], {"PIP_PREFIX": mine / "c"}, mine / "c" / SITE),
            (["--upgrade", "--target", mine / "d"], {}, mine / "d"),
        ):
            self.install(*words, env=env)
            said = self.python("import p", env={"PYTHONPATH": folder})
            self.assertEqual(("new\n", ""), (said.stdout, said.stderr))
        self.tfbundle("verify", self.bundle)

    def test_the_bundle_is_refused_under_any_name(self):
        (self.folder / "link").symlink_to(self.bundle)
        for words in (
            ["--prefix", self.folder / "link"],
            ["--root", "/"],
            ["--upgrade", "--target", self.bundle / SITE],
        ):
            self.assertIn("tfbundle overlay", self.install(*words, status=1).stderr)
        self.tfbundle("verify", self.bundle)


class Caches(HookCase):
    def test_none_is_written_beside_the_bundles_sources(self):
        self.recipe(wheel("p", {"p/__init__.py": ""}))
        self.tfbundle("build", "lab.json", "-o", self.bundle)
        grammars = list(self.bundle.glob("lib/*/lib2to3/*.pickle"))
        self.assertTrue(grammars)
        for path in grammars:
            os.utime(path, (1, 1))
        said = run(self.bundle / "bin/python", SCRIPTS / "write_caches.py", self.files).stdout
        self.assertEqual(["refused"] * 3 + ["written"] * 3, said.split())
        self.assertEqual([1] * len(grammars), [path.stat().st_mtime for path in grammars])
        self.assertEqual([], list(self.bundle.rglob("__pycache__")))
        self.tfbundle("verify", self.bundle)
        code = "import os, pickle; print(pickle.dumps(os.mkdir).hex())"
        self.assertIs(os.mkdir, pickle.loads(bytes.fromhex(self.python(code).stdout)))


class Children(HookCase):
    def test_condas_programs_find_their_data_by_name_or_through_the_prefix(self):
        files = {"bin/show": Program(f"#!/bin/sh\ncat {PLACEHOLDER}/data\n"), "data": "found"}
        self.recipe(conda("a", files, prefixed={"bin/show": "text"}))
        self.build()
        for code in (
            "subprocess.check_call(['show'])",
            "subprocess.check_call(['/proc/self/fd/987/bin/show'])",
            "os.closerange(3, 1000); os.execvp('show', ['show'])",
        ):
            self.assertEqual("found", self.python("import os, subprocess; " + code).stdout)


# A directory called "lockless" stands for a file system that answers with the error in $ERROR.
NO_LOCKS = r"""
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
int flock(int fd, int operation) {
    char link[64], path[4096] = "";
    snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
    if (readlink(link, path, sizeof(path) - 1) < 0 || !strstr(path, "/lockless/"))
        return syscall(SYS_flock, fd, operation);
    errno = atoi(getenv("ERROR"));
    return -1;
}
"""


class Hdf5(HookCase):
    def test_each_file_is_locked_if_its_file_system_can(self):
        wanted = ("h5py", "numpy", "six", "cached-property")
        files = real.shown(self.python_of)["files"]
        wheels = [file for file in files if file["kind"] == "wheel" and file["name"] in wanted]
        python = real.shown(self.recipe())["files"]
        real.download(write_locked(self.folder / "lab.json", {}, python + wheels))
        self.build("--offline", "--from", real.DOWNLOADS)
        lockless = self.folder / "lockless"
        lockless.mkdir()
        (self.folder / "no-locks.so").write_bytes(library("no-locks.so", source=NO_LOCKS))
        command = [self.bundle / "bin/python", SCRIPTS / "two_writers.py", lockless, self.files]
        env = {"LD_PRELOAD": self.folder / "no-locks.so", "SCRATCH": lockless}
        for error in (37, 38, 95, 524):
            said = run(*command, env={**env, "ERROR": error}, cwd=lockless).stdout
            self.assertEqual(["shared", "locked"], said.split())
        said = run(*command, env={**env, "ERROR": 38, "HDF5_USE_FILE_LOCKING": "TRUE"}, status=1)
        self.assertRegex(said.stderr, "OSError: Unable to create file .*lock")


class Embedded(HookCase):
    def test_a_program_that_embeds_python_gets_the_bundles_libraries_and_data(self):
        runtime = library("libcudart.so.10.0", defines=("start",))
        blas = library("libcublas.so.10.0", calls=("start",), links=(runtime,))
        codec = library("libcodec.so.1", defines=("decode",))
        opener = "void *dlopen(const char *, int);\n"
        opener += 'int found(void) { return dlopen("libcublas.so", 2) != 0; }'
        load = "import ctypes; core = ctypes.CDLL(__path__[0] + '/core.so')"
        plugin = library("core.so", calls=("decode",), links=(codec,))
        libraries = {"libcudart.so.10.0": runtime, "libcublas.so.10.0": blas}
        libraries["libcodec.so.1"] = codec
        self.recipe(
            conda("a", {f"lib/{name}": data for name, data in libraries.items()}),
            wheel(
                "t",
                {"torch/__init__.py": load, "torch/core.so": library("t.so", source=opener)},
            ),
            wheel("video", {"video/__init__.py": load, "video/core.so": plugin}),
            format=2,
            variables={"DATA": "${TFBUNDLE_ROOT}/data"},
            optional={"*/torch/core.so": "its dlopen is the host program's"},
        )
        self.build()
        host = self.folder / "host"
        run("cc", "-o", host, Path(__file__).with_name("embed.c"), "-ldl")
        for name in libraries:
            (self.files / name).write_bytes(library(name))
        code = "import os, video; print(video.core.use_decode(), os.environ['DATA'])\n"
        code += "print('cudart' in open('/proc/self/maps').read())\n"
        code += "import torch; print(torch.core.found(), os.path.realpath('/proc/self/fd/987'))"
        env = {"PYTHONHOME": self.bundle, "LD_LIBRARY_PATH": self.files}
        said = run(host, self.bundle / "lib/libpython3.6m.so", code, env=env).stdout
        self.assertEqual(f"7 {self.bundle}/data\nFalse\n1 {self.bundle}/prefix\n", said)


class OldCuda(HookCase):
    def test_the_framework_is_kept_off_gpus_on_which_it_computes_wrongly(self):
        cuda = conda("toolkit", {"lib/libdevice.10.bc": "x"})
        self.recipe(cuda, wheel("torch", {"torch/__init__.py": ""}), cuda="10.0")
        self.build()
        old, new = Gpu(), Gpu("A100", 80, bus=2)
        # Until cuInit, the driver answers 3.
        code = "import ctypes, os, torch; print(os.getenv('CUDA_VISIBLE_DEVICES'), end=' ')\n"
        code += "print(ctypes.CDLL('libcuda.so.1').cuDeviceGetCount(ctypes.byref(ctypes.c_int())))"
        for gpus, mask, left, is_said in (
            ([old], None, None, False),
            ([new], "", "", False),
            ([new], "-1", "-1", False),
            ([new, old], "1", "1", False),
            ([new, old], None, "1", True),
            ([new, old], f"{old.uuid},{new.uuid}", old.uuid, True),
        ):
            said = self.python(code, env={**node(gpus=gpus), "CUDA_VISIBLE_DEVICES": mask})
            self.assertEqual((f"{left} 3\n", is_said), (said.stdout, "8.0" in said.stderr))
        for gpus, mask in (([new], None), ([new, old], "0")):
            said = self.python(
                code, env={**node(gpus=gpus), "CUDA_VISIBLE_DEVICES": mask}, status=1
            )
            self.assertSays(said.stderr, "ImportError", "wrong numbers", "CUDA_VISIBLE_DEVICES=-1")
        self.python("import torch")
        # Scripts often choose their GPU after the import. A child shows what CUDA would read.
        for change, mask, left in (
            ("os.environ[name] = '0,1'", None, "1"),
            ("os.putenv(name, '1,0')", "-1", "1"),
            ("del os.environ[name]", "1", "1"),
            ("os.environ[name] = '-1'", None, "-1"),
            ("os.environ['CUDA_DEVICE_ORDER'] = 'PCI_BUS_ID'", None, "1"),
            ("os.environb[name.encode()] = b'0'", None, None),
        ):
            code = f"import os, torch; name = 'CUDA_VISIBLE_DEVICES'; {change}\n"
            code += "os.system('printenv ' + name)"
            env = {**node(gpus=[new, old]), "CUDA_VISIBLE_DEVICES": mask}
            said = self.python(code, env=env, status=0 if left else 1)
            self.assertEqual(left or "", said.stdout.strip())
        self.assertSays(said.stderr, "RuntimeError", "wrong numbers")
        code = "import os, torch; os.environ.clear(); os.system('echo $CUDA_VISIBLE_DEVICES')"
        said = self.python(code, env={**node(gpus=[new]), "CUDA_VISIBLE_DEVICES": "-1"})
        self.assertEqual("-1\n", said.stdout)
        self.recipe(cuda, wheel("torch", {"torch/__init__.py": ""}), cuda="11.2")
        self.build("--force")
        self.python("import torch", env=node(gpus=[new]))


class Finder(HookCase):
    OURS = (
        "import sys; print([type(one).__module__ for one in sys.meta_path if 'tfb' in repr(one)])"
    )

    def test_a_bundle_and_its_overlay_share_one_and_every_fact_is_filled_in(self):
        self.recipe()
        self.build()
        self.tfbundle("overlay", self.bundle, "own")
        for root in (self.bundle, self.folder / "own"):
            said = run(root / "bin/python", "-c", self.OURS).stdout
            self.assertEqual("['_tfbundle_finder']\n", said)
            modules = list(root.rglob("_tfbundle*.py"))
            self.assertGreater(len(modules), 1)
            for path in modules:
                self.assertNotRegex(path.read_text(), "@[A-Z_]+@")

    def test_a_step_stands_down_if_what_it_patches_is_gone(self):
        names = ("ssl", "lib2to3/pgen2/grammar", "pip/_internal/commands/install")
        for name in (*names, "pip/_internal/req/req_uninstall"):
            path = self.files / f"{name}.py"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("print(__name__)")
            for parent in path.relative_to(self.files).parents:
                (self.files / parent / "__init__.py").touch()
        self.recipe()
        self.tfbundle("build", "lab.json", "-o", self.bundle)
        modules = [name.replace("/", ".") for name in names] + ["pip._internal.req.req_uninstall"]
        said = self.python(f"import {', '.join(modules)}", env={"PYTHONPATH": self.files})
        self.assertEqual(modules, said.stdout.split())
        # The index is started again, on a Python that has lost one of its private functions.
        code = "import _imp, _frozen_importlib_external as m, os, sys\n"
        code += "os.environ.pop('TFBUNDLE_NO_INDEX'); before = m.SourceFileLoader.get_code\n"
        code += "{}; import _tfbundle_index as index; index._start()\n"
        code += "print(m.SourceFileLoader.get_code is before)"
        for change, stands_down in (("pass", False), ("del m._path_isfile", True)):
            said = self.python(code.format(change), env={"TFBUNDLE_NO_INDEX": 1})
            self.assertEqual(f"{stands_down}\n", said.stdout)


class RebuiltUnderAnOverlay(HookCase):
    def test_pip_waits_until_the_overlay_is_renewed(self):
        own, tool = self.folder / "own", wheel("tool", {"tool.py": ""}, requires=["numpy"])
        self.server.offer(tool)
        self.recipe(wheel("numpy", {"numpy/__init__.py": ""}))
        self.build()
        self.tfbundle("overlay", self.bundle, own)
        self.recipe(wheel("numpy", {"numpy/__init__.py": ""}, "2.0"))
        self.build("--force")
        install = [own / "bin/pip", "install", "--index-url", self.server.url + "/simple", "tool"]
        self.assertSays(run(*install, status=1).stderr, "tfbundle overlay", "Renew")
        self.tfbundle("overlay", self.bundle, own)
        self.assertIn("Successfully installed tool-1.0\n", run(*install).stdout)
