"""Packed versions of a real Python, with the real squashfuse and unsquashfs."""

import atexit
import json
import os
import random
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import packages, real, users
from support.case import needs, needs_mounts, run
from support.processes import processes_from, wait_for

from real.test_python import PythonCase

WHERE = ("-c", "import p, sys; print(sys.prefix)")
NOISE = random.Random(1).randbytes(400_000)
has_fuse = unittest.skipUnless(os.access("/dev/fuse", os.W_OK), "FUSE is not allowed here")


class PackedCase(PythonCase):
    unpack = "1"
    shipped = None

    def setUp(self):
        super().setUp()
        real.download("packing")
        self.local = self.folder / "local"
        self.local.mkdir()
        self.local.chmod(0o1777)
        self.node = {"TMPDIR": self.local, "TFBUNDLE_UNPACK": self.unpack}
        self.version = self.first_version()
        self.current, self.python = self.version.with_name("current"), self.version / "bin/python"
        run("cp", "-a", self.version, self.folder / "spare")
        self.addCleanup(self.clean)

    def first_version(self):
        """It is packed once, and each test gets a copy."""
        dest = self.folder / "en vs"
        if PackedCase.shipped:
            dest.mkdir()
            run("cp", "-a", PackedCase.shipped / "lab", dest)
        else:
            self.ship("1")
            PackedCase.shipped = Path(tempfile.mkdtemp(prefix="tfbundle-packed-"))
            atexit.register(shutil.rmtree, PackedCase.shipped)
            run("cp", "-a", dest / "lab", PackedCase.shipped)
        return (dest / "lab/current").resolve()

    def clean(self):
        run(self.folder / "spare/bin/tfbundle-run", "--clean-local", env=self.node)

    def ship(self, value, *options):
        commands = "".join(f"c{number} = p:main\n" for number in range(150))
        files = {"p.py": f"def main(): print({value})", "noise.bin": NOISE}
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

    def variables(self):
        return {name: str(value) for name, value in self.node.items()}

    def sleeper(self, script="exec /bin/sleep 600", before=()):
        command = [*before, self.version / "bin/tfbundle-run", "/bin/bash", "-c", script]
        job = users.start_job(self, *command, env=self.variables())
        wait_for("its start", lambda: Path(f"/proc/{job.pid}/comm").read_text() == "sleep\n")
        return job

    def flip(self, place, name="bundle.squashfs"):
        path = self.version / name
        path.chmod(0o644)
        with path.open("r+b") as file:
            byte = os.pread(file.fileno(), 1, place)[0]
            os.pwrite(file.fileno(), bytes([byte ^ 4]), place)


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

    def test_it_stays_under_a_daemon_and_under_a_low_limit(self):
        close_all = 'for fd in /proc/$$/fd/*; do eval "exec ${fd##*/}>&-"; done; '
        for script, before in (
            (close_all + "exec /bin/sleep 600", ()),
            ("exec /usr/bin/env -i /bin/sleep 600", ("/usr/bin/prlimit", "--nofile=100:100")),
        ):
            job = self.sleeper(script, before)
            self.clean()
            self.assertTrue((self.entries()[0] / "root/bin/python").exists())
            users.end_job(job)
            self.clean()
            wait_for("the clearing", lambda: not self.entries())

    def test_sys_executable_works_where_there_is_no_copy(self):
        code = "import sys; print(sys.executable)"
        local_python = self.where() / "bin/python"
        for python in (self.current / "bin/python3", local_python):
            self.assertEqual(f"{self.python}\n", self.use(python, "-Ic", code).stdout)
        self.use(self.python, "-m", "venv", "--without-pip", "venv")
        self.clean()
        code = "import os, sys; print(sys.prefix, os.environ.get('PYTHONHOME'))"
        said = self.use("venv/bin/python", "-c", code).stdout
        self.assertEqual(f"{self.folder}/venv None\n", said)

    def test_a_child_without_variables_shares_its_parents(self):
        code = f"import subprocess, sys; subprocess.run([sys.executable, *{WHERE}], env={{}})"
        self.assertEqual(f"{self.where()}\n", self.use(self.python, "-c", code).stdout)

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

    def test_a_flipped_bit_gives_an_error_and_never_wrong_data(self):
        image = (self.version / "bundle.squashfs").read_bytes()
        tables = int.from_bytes(image[64:72], "little")
        # Noise does not compress, so squashfs stores it with no checksum.
        noise = image.index(NOISE[:64])
        read = ("-c", "import p; open(p.__file__[:-4] + 'noise.bin', 'rb').read()")
        for name, place, words in (
            ("bundle.squashfs", noise + 200_000, "Input/output error"),
            ("packing/checksums", (noise + 200_000) // 16384 * 4, "Input/output error"),
            ("bundle.squashfs", 8, "is damaged"),
            ("bundle.squashfs", tables + 20_000, "is damaged"),
        ):
            with self.subTest(name=name, place=place):
                self.flip(place, name)
                self.assertIn(words, self.use(self.python, *read, status=1).stderr)
                self.flip(place, name)
                self.clean()
        self.use(self.python, *read)

    def test_nothing_is_mounted_unchecked(self):
        (self.version / "packing/lib/libchecked-reads.so").unlink()
        self.assertFalse(os.path.ismount(self.where()))

    def test_a_mount_whose_daemon_was_killed_is_replaced(self):
        first = self.where()
        self.assertTrue(first.is_relative_to(self.local))
        os.kill(*processes_from(self.folder, "squashfuse_ll"), signal.SIGKILL)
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

    def test_a_file_that_a_program_adds_causes_no_second_copy(self):
        first = self.where()
        self.assertEqual(0o555, (first / "bin/pip").stat().st_mode & 0o777)
        (first / "share/cache").write_text("mine")
        self.assertEqual(first, self.where())

    def start_unpacking(self):
        job = subprocess.Popen([self.python, *WHERE], env=self.variables(), process_group=0)
        self.addCleanup(users.end_job, job)
        wait_for("the unpacking", lambda: list(self.local.glob("*/*/root/*")))
        return job

    def test_a_kill_leaves_no_half_copy(self):
        users.end_job(self.start_unpacking())
        self.assertEqual("1\n", self.use(self.version / "bin/c1").stdout)
        wait_for("the clearing", lambda: len(self.entries()) == 1)
        self.assertTrue((self.entries()[0] / "whole").exists())

    def test_a_stopped_unpacker_holds_nobody_up(self):
        job = self.start_unpacking()
        os.killpg(job.pid, signal.SIGSTOP)
        with ThreadPoolExecutor(4) as pool:
            ranks = list(pool.map(lambda _: self.use(self.python, *WHERE), range(4)))
        self.assertEqual(1, len({rank.stdout for rank in ranks}))
        self.assertEqual(1, sum("has stopped" in rank.stderr for rank in ranks))
        os.killpg(job.pid, signal.SIGCONT)
        self.assertEqual(0, job.wait())

    @needs_mounts
    def test_a_full_disk_is_passed_over_or_named_and_nothing_is_left(self):
        small = self.folder / "small"
        small.mkdir()
        for limit in ("size=1m", "nr_inodes=200"):
            script = f'mount -t tmpfs -o {limit} none small; "$0" "$@"; ls small/*'
            command = ["unshare", "-rm", "sh", "-c", script, self.python, *WHERE]
            said = self.use(*command, env={"TFBUNDLE_LOCAL_DIR": small})
            self.assertSays(said.stderr, "no room", "TFBUNDLE_LOCAL_DIR")
            self.assertEqual("executable\n", said.stdout)
            said = self.use(*command, env={"SLURM_TMPDIR": small})
            self.assertEqual(f"{self.entries()[0]}/root\nexecutable\n", said.stdout)

    def test_a_damaged_image_is_refused(self):
        self.flip(1 << 20)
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
        self.tfbundle("ship", "--prune", folder, "--older-than", 0)
        self.assertTrue(self.version.exists())
        self.tfbundle("ship", "--rollback", folder, "--to", self.version.name)
        self.tfbundle("ship", "--prune", folder, "--older-than", 0)
        self.assertFalse(second.exists())
        self.assertIn(
            "is packed", self.tfbundle("export", self.version, "-o", "a.tar", status=1).stderr
        )
