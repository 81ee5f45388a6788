"""The release tarball away from the checkout, in roots that hold none of its libraries."""

import os
import shutil
import subprocess

from support import debian, packages, real
from support.case import BUILD, ROOT, Case, needs_mounts, run
from support.server import Server, certificate


@needs_mounts
class Release(Case):
    def enter(self, system, certificates):
        """Unpacks the release in a copy of `system`, and makes it trust a server of our own."""
        self.root = self.folder / "root"
        run("cp", "-a", system, self.root)
        for name in ("proc", "dev", "work", "an odd place", os.path.dirname(certificates)):
            (self.root / name).mkdir(parents=True, exist_ok=True)
        tarball = next(BUILD.glob("tfbundle-*.tar.gz"))
        run("tar", "-xf", tarball, "-C", self.root / "an odd place", "--strip-components=1")
        self.recipe(packages.conda("a", {"share/é": "x"}), packages.conda("b", {"share/b": ""}, form=".conda"))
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
