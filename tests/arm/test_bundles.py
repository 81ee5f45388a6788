"""The Arm release builds the real JAX and PyTorch. `make test-arm` runs this under qemu."""

import json
import os
import re
import shutil

from real.test_python import PythonCase
from support import measured, packages, real
from support.case import ROOT, TFBUNDLE, Case, run
from support.driver import Gpu, node
from support.packages import Program

GH200 = Gpu("NVIDIA GH200 480GB", 90)
PAGES = {4096: {}, 65536: {"QEMU_PAGESIZE": 65536}}
# qemu 7.2 passes on the host's /proc/cpuinfo, on which XLA crashes. This is a Neoverse N1's.
CPU = """processor\t: 0
Features\t: fp asimd evtstrm aes pmull sha1 sha2 crc32 atomics fphp asimdhp cpuid asimdrdm asimddp
CPU implementer\t: 0x41
CPU architecture: 8
CPU variant\t: 0x3
CPU part\t: 0xd0c
CPU revision\t: 1

"""


def setUpModule():
    (real.scratch() / "cpuinfo").write_text(CPU)
    run("mount", "--bind", real.scratch() / "cpuinfo", "/proc/cpuinfo")


def pad_libraries(root):
    """A kernel shows zeros from a file's end to the end of its page. qemu does so only up to the
    host's 4 KiB, and the loader then crashes where it clears a library's last page."""
    for path in root.rglob("*.so*"):
        if path.is_file() and not path.is_symlink() and re.search(r"\.so[\d.]*$", path.name):
            os.truncate(path, -(-path.stat().st_size // 65536) * 65536)


class FrameworkChecks:
    @classmethod
    def setUpClass(cls):
        cls.built = real.build(cls.name)
        cls.root = cls.built.path
        cls.addClassCleanup(real.remove, cls.root)
        run(TFBUNDLE, "verify", cls.root)
        pad_libraries(cls.root)

    def test_the_committed_table_matches_the_build(self):
        measured.check(self, self.name, self.root, self.built.summary)

    def test_it_computes_after_the_move_with_either_size_of_page(self):
        smoke = ROOT / f"builder/payload/smoke/{self.name.split('-')[0]}.py"
        script = "import os; print(os.sysconf('SC_PAGESIZE'))\n" + smoke.read_text()
        for size, env in PAGES.items():
            said = run(
                self.root / "bin/tfbundle-run", "python", "-c", script, env=env, cwd=self.files
            ).stdout
            self.assertSays(said, f"{size}\n", "10 + 32: 42", "2 * 3 + 1: 7")

    def test_the_probe_runs_its_kernel_and_loads_every_library_with_either(self):
        for size, env in PAGES.items():
            env = {**node("595.45.04", [GH200]), **env}
            said = run(self.root / "bin/tfbundle-check", "--json", env=env, status=17).stdout
            found = json.loads(said)
            host, gpu = found["host"], found["gpus"][0]
            self.assertEqual(("aarch64", size), (host["platform"], host["page_size"]))
            self.assertEqual(("native", 2), (gpu["code"], len(gpu["kernels"])))
            # The real cuBLAS refuses the driver double.
            self.assertIn("cuBLAS SGEMM failed", found["problem"])
            for library in found["libraries"]:
                self.assertTrue(library["path"].startswith(f"{self.root}/"), library)


class Jax(FrameworkChecks, Case):
    name = "jax-0.12-cuda12.9"


class Torch(FrameworkChecks, Case):
    name = "torch-2.16-cuda13.2"


class Python(PythonCase):
    python_of = "jax-0.12-cuda12.9"

    def enter(self, root, *command, **options):
        mounts = 'mount --rbind /proc proc; mount --rbind /dev dev; exec /usr/sbin/chroot . "$@"'
        return run("unshare", "-rm", "sh", "-ec", mounts, "sh", *command, cwd=root, **options)

    def test_the_release_and_a_bundles_programs_run_on_glibc_2_17(self):
        self.recipe()
        self.build()
        root = self.folder / "root"
        for name in ("proc", "dev"):
            (root / name).mkdir(parents=True)
        sysroot = TFBUNDLE.parents[2] / "compiler/aarch64-conda-linux-gnu/sysroot"
        run("cp", "-a", sysroot / "lib64", sysroot / "lib", self.bundle, root)
        shutil.copytree(TFBUNDLE.parents[1], root / "release")
        code = "import os, ssl; print(os.confstr('CS_GNU_LIBC_VERSION'))"
        said = self.enter(root, "/out/bin/tfbundle-run", "python", "-c", code).stdout
        self.assertEqual("glibc 2.17\n", said)
        self.enter(root, "/release/bin/tfbundle", "verify", "/out")
        self.assertIn(
            "no NVIDIA driver", self.enter(root, "/out/bin/tfbundle-check", status=10).stdout
        )

    def test_an_image_starts_on_the_default_base(self):
        """The base's glibc is real, and its other packages are stand-ins."""
        self.recipe()
        self.build()
        part = real.PARTS / "glibc-aarch64.json"
        real.download(part)
        for file in real.shown(part)["files"]:
            data = (real.DOWNLOADS / file["file"]).read_bytes()
            self.server.offer(
                packages.Package("conda", *map(file.get, ("name", "version", "file")), data)
            )
        for name in real.shown("base")["recipe"]["conda"][1:]:
            self.server.offer(packages.conda(name, {f"bin/{name}": Program("\x7fELF")}))
        self.env["PATH"] = os.environ["PATH"]
        self.tfbundle("export", self.bundle, "-o", "a.sif")
        image = (self.folder / "a.sif").read_bytes()
        run("unsquashfs", "-q", "-o", image.index(b"hsqs"), "-d", "root", "a.sif", cwd=self.folder)
        code = "import os, ssl; print(os.uname().machine, os.confstr('CS_GNU_LIBC_VERSION'))"
        said = self.enter(self.folder / "root", "/tfbundle/bin/python", "-c", code).stdout
        self.assertEqual("aarch64 glibc 2.34\n", said)
