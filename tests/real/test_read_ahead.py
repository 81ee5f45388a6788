"""A generated framework on a real Python: what the build records, and what an import then reads."""

import ctypes
import mmap
import os
import sys

from support import packages
from support.case import manifest_of, run

from real.test_python import PythonCase

LIST = "libexec/tfbundle/read-ahead.list"
# Nothing ever touches these arrays, so only reading ahead brings their middles into the cache.
SMALL = "const char small[7 << 20] = {1};"
LARGE = "const char large[64 << 20] = {1};"
MODULE = """
void *PyModule_Create2(void *, int);
static struct { long head[5]; const char *name; long rest[7]; } module = { {1}, "_C" };
void *PyInit__C(void) { return PyModule_Create2(&module, 1013); }
"""
# The reader is detached, so this adopts it in order to wait for it.
ADOPT = """
import ctypes, os, subprocess, sys
ctypes.CDLL(None).prctl(36, 1)
python = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
print(python.stdout.readline(), end="")
assert os.wait()[0] != python.pid
python.communicate()
"""
REPORT = """
import os, sys, torch
children = []
try:
    children = os.waitpid(-1, os.WNOHANG)
except ChildProcessError:
    pass
print(len(os.listdir("/proc/self/task")), children, flush=True)
sys.stdin.read()
"""


def middle_is_cached(path):
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, mmap.MAP_PRIVATE) as view:
        start = ctypes.c_char.from_buffer(view, len(view) // 2 // mmap.PAGESIZE * mmap.PAGESIZE)
        answer = ctypes.c_char()
        assert ctypes.CDLL(None).mincore(ctypes.byref(start), 1, ctypes.byref(answer)) == 0
        del start
    return bool(answer.value[0] & 1)


def evict(*paths):
    for path in paths:
        with open(path, "rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


class ReadAhead(PythonCase):
    def setUp(self):
        super().setUp()
        needed = packages.library("liblarge.so", source=LARGE)
        files = {
            "torch/__init__.py": "import ctypes, os\nfrom . import _C\n"
            "ctypes.CDLL(os.path.dirname(__file__) + '/for_this_cpu.so')\n"
            "ctypes.CDLL(os.path.dirname(__file__) + '/libnvJitLink.so.13')",
            "torch/libnvJitLink.so.13": packages.library("libnvJitLink.so.13"),
            "torch/_C.so": packages.library(
                "_C.so",
                source=SMALL + MODULE,
                links=(needed,),
                flags=("-Wl,-rpath,$ORIGIN",),
            ),
            "torch/liblarge.so": needed,
            "torch/for_this_cpu.so": packages.library("for_this_cpu.so"),
            "torch/unused.py": "",
        }
        self.recipe(
            packages.wheel("torch", files),
            packages.wheel("p", {"p.py": ""}),
            smoke="import torch",
            imports=["import p"],
        )
        self.tfbundle("build", "lab.json", "-o", self.bundle)
        self.torch = next(self.bundle.glob("lib/*/site-packages/torch"))

    def test_the_list_has_what_the_tests_loaded_and_never_varies(self):
        text = (self.bundle / LIST).read_text()
        self.assertSays(text, "torch/_C.so", "torch/liblarge.so", "/p.py", "_tfbundle.index")
        self.assertIn("torch/libnvJitLink.so.13", text)
        self.assertNotRegex(text, "unused|for_this_cpu")
        self.tfbundle("build", "lab.json", "-o", "other", "-j1", "--link")
        self.assertTrue(manifest_of(self.bundle) == manifest_of(self.folder / "other"))

        (self.bundle / LIST).write_text("r 1e99 -3\nr\n\0nonsense")
        run(self.bundle / "bin/python", "-c", "import torch")
        self.tfbundle("verify", "--repair", self.bundle)
        self.assertEqual(text, (self.bundle / LIST).read_text())

        self.tfbundle("build", "lab.json", "-o", "untested", "--no-smoke")
        self.assertFalse((self.folder / "untested" / LIST).exists())
        run(self.folder / "untested/bin/python", "-c", "import torch")

    def start(self):
        return run(sys.executable, "-c", ADOPT, self.bundle / "bin/python", "-c", REPORT).stdout

    def test_it_reads_only_on_a_cold_cache_and_leaves_no_thread_or_child(self):
        small, large = self.torch / "_C.so", self.torch / "liblarge.so"
        listed = {line.split(" ", 3)[3] for line in (self.bundle / LIST).read_text().splitlines()}
        evict(*(self.bundle / path for path in listed))
        if middle_is_cached(small):
            self.skipTest("this file system keeps its files in memory")
        self.assertEqual("1 []\n", self.start())
        self.assertTrue(middle_is_cached(small))

        large.read_bytes()
        with open(large, "rb") as file:
            os.posix_fadvise(file.fileno(), 16 << 20, 32 << 20, os.POSIX_FADV_DONTNEED)
        self.assertEqual("1 []\n", self.start())
        self.assertFalse(middle_is_cached(large))
