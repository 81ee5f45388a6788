"""Bad disks. tests/doubles/faults.c makes the calls fail."""

import errno
import os
import shutil
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor

from support import faults, packages
from support.case import TFBUNDLE, Case, needs_mounts, run
from support.machine import SUBDIR
from support.packages import Link, Program
from support.shipping import ShippingCase, id_of, tree_of

REMEDIES = {errno.ENOSPC: "out of space", errno.EDQUOT: "quota", errno.EIO: "reported a fault"}


class Sweep(ShippingCase):
    def setUp(self):
        super().setUp()
        library = packages.library("liba.so", flags=("-Wl,-rpath,$ORIGIN:/away",))
        files = {
            "lib/liba.so": library,
            "lib/b": Link("liba.so"),
            "bin/tool": Program(packages.PLACEHOLDER + "\0"),
        }
        self.offered = packages.conda("a", files, prefixed={"bin/tool": "binary"})
        self.recipe(packages.conda("old", {"share/old": ""}))
        self.tfbundle("build", "lab.json", "-o", "old")
        self.recipe(self.offered)
        self.build()

    def sweep(self, words, prepare, judge, features=()):
        """Fails each call of the command with each error. `words` holds {} for a trial's path."""

        def start(name):
            place = self.folder / name
            place.mkdir()
            prepare(place)
            return place, [str(word).format(place) for word in (*words, "-j1")]

        def trial(step, code):
            place, command = start(f"trial-{step}-{code}")
            result = self.tfbundle(*command, env=faults.failing(step, code, *features), status=None)
            context = f"{calls[step - 1]} number {step}: {result.stderr}"
            self.assertIn(result.returncode, (0, 1), context)
            if result.returncode:
                self.assertIn(REMEDIES[code], result.stderr)
            # The last flush comes after the rename. If it fails, the new state is unconfirmed.
            is_unconfirmed = step == last_flush
            self.assertTrue(result.returncode or not is_unconfirmed, context)
            judge(place, result.returncode == 0 or is_unconfirmed)
            self.assertTrue(is_unconfirmed or not faults.hidden_in(place), context)
            self.tfbundle(*command)
            judge(place, True)
            self.assertEqual([], faults.hidden_in(place), context)
            shutil.rmtree(place)
            return result.returncode

        calls = faults.calls_of(self, *start("counting")[1], features=features)
        self.assertLessEqual({"create", "write", "close", "flush", "rename"}, set(calls))
        last_flush = len(calls) - calls[::-1].index("flush")
        trials = [(step, code) for step in range(1, len(calls) + 1) for code in REMEDIES]
        with ThreadPoolExecutor(2) as pool:
            failures = sum(pool.map(lambda pair: trial(*pair), trials))
        self.assertGreater(failures, len(trials) // 2)

    def judge_build(self, place, succeeded):
        self.assertEqual(
            tree_of(self.bundle if succeeded else self.folder / "old"), tree_of(place / "it")
        )
        for path in place.glob("store/downloads/" + "?" * 64):
            self.assertEqual(self.offered.data, path.read_bytes())

    def copy_old(self, place):
        shutil.copytree(self.folder / "old", place / "it", symlinks=True)

    def test_build_over_an_older_bundle_with_links_and_no_swap(self):
        command = ["build", "lab.json", "-o", "{}/it", "--cache", "{}/store", "--force", "--link"]
        self.sweep(command, self.copy_old, self.judge_build, ["exchange", "flock"])

    def test_ship(self):
        def judge(place, succeeded):
            wanted = self.bundle if succeeded else self.folder / "old"
            self.assertEqual(id_of(wanted), os.readlink(place / "lab/current"))
            self.assertEqual(tree_of(wanted), tree_of((place / "lab/current").resolve()))

        self.sweep(
            ["ship", self.bundle, "{}"], lambda place: self.tfbundle("ship", "old", place), judge
        )

    def test_export(self):
        images = {}
        for succeeded, bundle in ((False, "old"), (True, self.bundle)):
            self.tfbundle("export", bundle, "-o", "a.sqfs")
            images[succeeded] = (self.folder / "a.sqfs").read_bytes()
        self.sweep(
            ["export", self.bundle, "-o", "{}/a.sqfs"],
            lambda place: (place / "a.sqfs").write_bytes(images[False]),
            lambda place, succeeded: self.assertEqual(
                images[succeeded], (place / "a.sqfs").read_bytes()
            ),
        )


class Places(ShippingCase):
    def test_link_without_hard_links_still_builds_the_same(self):
        wanted = tree_of(self.version())
        for feature in ("link", "real-link"):
            result = self.build("--link", "--force", env=faults.lacking("flock", feature))
            self.assertEqual(1, result.stderr.count("--link keeps nothing"))
            self.assertEqual(wanted, tree_of(self.bundle))
            self.assertEqual([], list(self.store.glob("trees/*")))

    @unittest.skipIf(
        os.stat("/dev/shm").st_dev == os.stat(tempfile.gettempdir()).st_dev,
        "/dev/shm is no other file system",
    )
    def test_a_store_on_another_file_system(self):
        wanted = tree_of(self.version())
        with tempfile.TemporaryDirectory(dir="/dev/shm") as store:
            self.build("--cache", store)
            self.assertIn(
                ".tfbundle-store", self.build("--cache", store, "--link", "--force").stderr
            )
        self.assertEqual(wanted, tree_of(self.bundle))
        self.assertEqual(2, (self.bundle / "share/large").stat().st_nlink)

    @needs_mounts
    def test_a_read_only_store_gives_what_it_has(self):
        self.version()
        for path in self.store.glob("downloads/*"):
            if path.stat().st_size > 100_000:
                path.write_text("damaged")
        wanted, before = self.version("2", arguments=["--cache", "other"]), tree_of(self.store)
        self.server.requests.clear()
        script = 'mount --bind "$0" "$0"; mount -o remount,bind,ro "$0"; exec "$@"'
        command = [TFBUNDLE, "build", "lab.json", "-o", self.bundle, "--no-bytecode", "--link"]
        result = run(
            "unshare",
            "-rm",
            "sh",
            "-ec",
            script,
            self.store,
            *command,
            env=self.env,
            cwd=self.folder,
        )
        self.assertIn("is read-only", result.stderr)
        self.assertEqual((tree_of(wanted), before), (tree_of(self.bundle), tree_of(self.store)))
        self.assertEqual(
            [f"/conda-forge/{SUBDIR}/data-1.0-0.tar.bz2"],
            [path for path, _ in self.server.requests],
        )

    def test_no_home(self):
        bundle = self.version()
        homeless = {"HOME": None, "TFBUNDLE_CACHE": None}
        self.refuse("HOME is not set", "--cache DIR", env=homeless)
        self.build("--cache", "elsewhere", env=homeless)
        for command in (
            ["verify", bundle],
            ["ship", bundle, "project"],
            ["export", bundle, "-o", "a.tar"],
        ):
            self.tfbundle(*command, env=homeless)

    def test_what_another_host_left_is_cleared_once_it_is_old(self):
        self.version()
        left = self.folder / ".out.tfbundle-00000000-1"
        left.mkdir()
        self.assertIn("belongs to another build", self.build().stderr)
        os.utime(left, (0, 0))
        self.build("--force")
        self.assertFalse(left.exists())


class Remedies(Case):
    def test_they_follow_the_cause_and_not_a_files_name(self):
        for code, remedy in REMEDIES.items():
            said = self.tfbundle("build", f"{os.strerror(code)}.json", status=1).stderr
            self.assertNotIn(remedy, said.replace(os.strerror(code), ""))
