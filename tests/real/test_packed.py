"""Packed versions of a real Python, with the real squashfuse and unsquashfs."""

import json
import os
import shutil
import signal
import subprocess
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import packages, real, users
from support.case import needs, needs_mounts, run

from real.test_python import PythonCase

WHERE = ("-c", "import p, sys; print(sys.prefix)")
has_fuse = unittest.skipUnless(os.access("/dev/fuse", os.W_OK), "FUSE is not allowed here")


def wait_for(what, condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.01)


class PackedCase(PythonCase):
    unpack = "1"

    def setUp(self):
        super().setUp()
        real.download("packing")
        self.local = self.folder / "local"
        self.local.mkdir()
        self.local.chmod(0o1777)
        self.node = {"TMPDIR": self.local, "TFBUNDLE_UNPACK": self.unpack}
        self.version = self.ship("1")
        self.current, self.python = self.version.with_name("current"), self.version / "bin/python"
        shutil.copytree(self.version, self.folder / "spare", symlinks=True)
        self.addCleanup(self.clean)

    def clean(self):
        run(self.folder / "spare/bin/tfbundle-run", "--clean-local", env=self.node)

    def ship(self, value, *options):
        commands = "".join(f"c{number} = p:main\n" for number in range(150))
        files = {"p.py": f"def main(): print({value})"}
        self.recipe(
            packages.wheel("p", files, value, entry_points="[console_scripts]\n" + commands),
            packages.conda("toolkit", {"lib/libcudart.so.1": packages.library("libcudart.so.1")}),
        )
        self.build("--force")
        options = ("--packed", "--offline", "--from", real.DOWNLOADS, "--json", *options)
        return Path(
            json.loads(self.tfbundle("ship", self.bundle, "en vs", *options).stdout)["path"]
        )

    def use(self, *command, env=None, **options):
        return run(*command, env={**self.node, **(env or {})}, cwd=self.folder, **options)

    def where(self, **options):
        return Path(self.use(self.python, *WHERE, **options).stdout.strip())

    def entries(self):
        return sorted(self.local.glob("tfbundle-*/*+*"))

    def sleeper(self):
        env = {name: str(value) for name, value in self.node.items()}
        return users.start_job(self, self.version / "bin/tfbundle-run", "/bin/sleep", 600, env=env)


class EitherWay:
    def test_it_is_small_and_is_used_like_any_other(self):
        self.assertLessEqual(len({path.lstat().st_ino for path in self.version.rglob("*")}), 99)
        self.assertEqual("1\n", self.use(self.current / "bin/c149").stdout)
        script = '. "$0/bin/activate"; c7; command -v python; tfbundle-run ls "$LD_LIBRARY_PATH/"'
        said = self.use("bash", "-ec", script, self.current).stdout.splitlines()
        self.assertEqual(["1", str(self.python)], said[:2])
        self.assertIn("libcudart.so.1", said)
        self.use(self.python, "-c", "raise SystemExit(7)", status=7)
        self.assertEqual(self.unpack != "1", os.path.ismount(self.where()))

    def test_64_ranks_share_one(self):
        with ThreadPoolExecutor(64) as pool:
            places = set(pool.map(lambda _: self.where(), range(64)))
        self.assertEqual([place.parent for place in places], self.entries())
        self.assertEqual(1, len(places))

    def test_it_goes_when_idle_and_not_before(self):
        self.node["TFBUNDLE_LOCAL_SECONDS"] = 0
        job = self.sleeper()
        time.sleep(3)
        self.clean()
        self.assertTrue((self.entries()[0] / "root/bin/python").exists())
        users.end_job(job)
        wait_for("the watcher", lambda: not self.entries())
        self.assertNotIn(str(self.local), Path("/proc/mounts").read_text())

    def test_an_overlay_follows_it_to_each_new_place(self):
        self.tfbundle("overlay", self.current, "mine", env=self.node)
        self.clean()
        mine = self.folder / "mine"
        wheel = packages.wheel("q", {"q.py": ""})
        (self.folder / wheel.file).write_bytes(wheel.data)
        self.use(mine / "bin/pip", "install", "--no-index", wheel.file)
        self.clean()
        code = "import os, p, q, sys; print(sys.prefix, os.environ.get('PYTHONHOME'))"
        self.assertEqual(f"{mine} None\n", self.use(mine / "bin/python", "-c", code).stdout)
        self.assertEqual("1\n", self.use(mine / "bin/tfbundle-run", "c1").stdout)


@has_fuse
@needs("fusermount3")
class Mounted(EitherWay, PackedCase):
    unpack = None

    def test_a_mount_whose_daemon_was_killed_is_replaced(self):
        first = self.where()
        self.assertTrue(first.is_relative_to(self.local))
        for process in Path("/proc").glob("[0-9]*"):
            if str(first) in run("cat", process / "cmdline", status=None).stdout:
                os.kill(int(process.name), signal.SIGKILL)
        self.assertEqual([self.where().parent], self.entries())
        self.assertNotIn(str(first), Path("/proc/mounts").read_text())


class Unpacked(EitherWay, PackedCase):
    def test_a_purged_copy_is_not_used_and_its_job_keeps_the_rest(self):
        first = self.where()
        self.sleeper()
        self.assertLess(time.time() - (first / "bin/pip").stat().st_mtime, 600)
        next(first.glob("lib/*/json/tool.py")).unlink()
        self.assertNotEqual(first, self.where())
        self.assertTrue((first / "bin/pip").exists())

    def test_a_kill_leaves_no_half_copy(self):
        env = {name: str(value) for name, value in self.node.items()}
        with subprocess.Popen([self.python, *WHERE], env=env) as job:
            wait_for("the unpacking", lambda: list(self.local.glob("*/*/root/*")))
            job.kill()
        (half,) = self.entries() or [None]
        self.assertNotEqual(half, self.where().parent)
        wait_for("the clearing", lambda: len(self.entries()) == 1)

    @needs_mounts
    def test_a_full_disk_is_named_and_nothing_is_left(self):
        for limit in ("size=1m", "nr_inodes=200"):
            script = f'mount -t tmpfs -o {limit} none local; "$0" -V; ls local/*'
            said = self.use("unshare", "-rm", "sh", "-c", script, self.python)
            self.assertIn("TFBUNDLE_LOCAL_DIR", said.stderr)
            self.assertEqual("executable\n", said.stdout)

    def test_a_damaged_image_is_refused(self):
        image = self.version / "bundle.squashfs"
        image.chmod(0o644)
        with image.open("r+b") as file:
            file.seek(1 << 20)
            file.write(b"damage")
        self.assertIn("is damaged", self.use(self.python, "-V", status=1).stderr)
        self.assertEqual([], self.entries())
        self.assertIn(
            "changed: bundle.squashfs", self.tfbundle("verify", self.version, status=1).stdout
        )

    @users.as_root
    def test_no_user_runs_what_another_could_have_changed(self):
        first, second = (users.identity(user) for user in (users.FIRST, users.SECOND))
        self.assertNotEqual(self.where(**first), self.where(**second))
        theirs = users.group_folder(self.folder / "group")
        squatted = self.folder / "squatted"
        (squatted / f"tfbundle-{users.FIRST}").mkdir(parents=True, mode=0o700)
        os.chown(squatted / f"tfbundle-{users.FIRST}", users.SECOND, 0)
        for place in (theirs, squatted):
            self.assertTrue(
                self.where(env={"SLURM_TMPDIR": place}, **first).is_relative_to(self.local)
            )
            said = self.use(self.python, env={"TFBUNDLE_LOCAL_DIR": place}, status=1, **first)
            self.assertIn("safe from other users", said.stderr)

    def test_listing_rollback_pruning_and_verify(self):
        self.assertEqual(self.version, self.ship("1"))
        second, folder = self.ship("2"), self.version.parent
        self.assertRegex(
            self.tfbundle("ship", "--list", folder).stdout, f"{second.name}.*packed  current"
        )
        self.tfbundle("verify", second)
        self.tfbundle("ship", "--rollback", folder)
        self.assertEqual("1\n", self.use(self.current / "bin/c1").stdout)
        self.tfbundle("ship", "--rollback", folder, "--to", second.name)
        self.sleeper()
        self.tfbundle("ship", "--prune", folder)
        self.assertTrue(self.version.exists())
        self.tfbundle("ship", "--rollback", folder, "--to", self.version.name)
        self.tfbundle("ship", "--prune", folder)
        self.assertFalse(second.exists())
        self.assertIn(
            "is packed", self.tfbundle("export", self.version, "-o", "a.tar", status=1).stderr
        )
