"""The release tarball away from the checkout, in roots that hold none of its libraries."""

import os
import shutil
import subprocess

from offline.test_sandbox import SandboxCase
from real.test_python import SETUP, PythonCase
from support import debian, packages, real
from support.case import BUILD, ROOT, TFBUNDLE, Case, needs_mounts, run
from support.machine import MACHINE
from support.server import Server, certificate


def unpack_release(folder):
    version = run(TFBUNDLE, "--version").stdout.split()[1]
    tarball = BUILD / f"tfbundle-{version}-linux-{MACHINE}.tar.gz"
    run("tar", "-xf", tarball, "-C", folder, "--strip-components=1")


class Unpacked(Case):
    """Runs the release in place of the checkout's own program."""

    def setUp(self):
        super().setUp()
        (self.folder / "release").mkdir()
        unpack_release(self.folder / "release")

    def tfbundle(self, *arguments, **options):
        program = self.folder / "release/bin/tfbundle"
        return run(program, *arguments, env=self.env, cwd=self.folder, **options)


class RealBundle(Unpacked, PythonCase):
    def test_it_builds_a_python_that_runs_when_moved_shipped_and_overlaid(self):
        self.recipe(packages.sdist("p", {"setup.py": SETUP.format("", ""), "p.py": "V = 5"}))
        self.build()
        self.bundle.rename(self.folder / "moved")
        self.tfbundle("ship", "moved", "site")
        self.tfbundle("overlay", "site/lab/current", "mine")
        for place in ("moved", "site/lab/current", "mine"):
            code = "import p, sqlite3, ssl; print(p.V)"
            self.assertEqual("5\n", run(self.folder / place / "bin/python", "-c", code).stdout)


class Locking(Unpacked, SandboxCase):
    def test_it_finds_its_libraries_when_uv_starts_it_as_the_sandbox(self):
        self.offer(self.source())
        self.assertIn("needed", self.lock(conda=self.conda, pip=["plain"]))
        self.assertSandboxed()


@needs_mounts
class Release(Case):
    def enter(self, system, certificates):
        """Unpacks the release in a copy of `system`, and makes it trust a server of our own."""
        self.root = self.folder / "root"
        run("cp", "-a", system, self.root)
        for name in ("proc", "dev", "work", "an odd place", os.path.dirname(certificates)):
            (self.root / name).mkdir(parents=True, exist_ok=True)
        unpack_release(self.root / "an odd place")
        self.recipe(
            packages.conda("a", {"share/é": "x"}),
            packages.conda("b", {"share/b": ""}, form=".conda"),
        )
        for name in ("lab.json", "lab.lock.json"):
            shutil.copy(self.folder / name, self.root / "work")
        public, both = certificate(self.folder)
        secure = Server(self.files, both)
        self.addCleanup(secure.stop)
        (self.root / "work/libcurl.so.4").write_bytes(packages.library("libcurl.so.4"))
        self.env = {"HOME": "/work", "LD_LIBRARY_PATH": "/work", **secure.variables()}
        self.assertIn("certificate", self.inside("build", "/work/lab.json", status=1).stderr)
        shutil.copy(public, self.root / certificates)

    def inside(self, *arguments, **options):
        script = 'mount --rbind /proc proc; mount --rbind /dev dev; exec /usr/sbin/chroot . "$@"'
        command = ["unshare", "-rm", "sh", "-ec", script, "sh", "/an odd place/bin/tfbundle"]
        return run(*command, *arguments, env=self.env, cwd=self.root, **options)

    def use_it(self):
        self.inside("build", "/work/lab.json", "-o", "/work/out", "--link")
        self.assertEqual("x", (self.root / "work/out/share/é").read_text())
        self.inside("ship", "/work/out", "/work/project")
        self.inside("verify", "/work/project/lab/current")
        for name in ("a.tar.zst", "a.sqfs"):
            self.inside("export", "/work/out", "-o", f"/work/{name}")
        self.assertIn("lab/share/b", run("tar", "-tf", self.root / "work/a.tar.zst").stdout)
        self.assertIn("no NVIDIA driver", self.inside("check", "/work/out", status=10).stdout)

    def test_in_a_glibc_2_17_root(self):
        (self.folder / "system").mkdir()
        sysroot = real.part("glibc-2.17") / "x86_64-conda-linux-gnu/sysroot"
        run("cp", "-a", sysroot / "lib64", self.folder / "system")
        self.enter(self.folder / "system", "etc/pki/tls/certs/ca-bundle.crt")
        self.use_it()

    def test_in_a_bare_debian_root(self):
        self.enter(debian.root(), "etc/ssl/certs/ca-certificates.crt")
        self.use_it()


class Clone(Case):
    def test_a_fresh_clone_installs_and_can_then_be_deleted(self):
        clone, prefix = self.folder / "clone", self.folder / "prefix"
        subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
        run("make", "install", f"PREFIX={prefix}", cwd=clone, env={"PATH": os.environ["PATH"]})
        shutil.rmtree(clone)
        self.assertIn("tf-2.12-cuda11.8", run(prefix / "bin/tfbundle", "list").stdout)
        for name in ("man/man1/tfbundle-build.1", "zsh/site-functions/_tfbundle"):
            self.assertIn("link", (prefix / "share" / name).read_text())
