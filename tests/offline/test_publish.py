"""Publishing, replacing and verifying a bundle."""

import json
import os
import signal
import subprocess
import threading

from support import faults
from support.case import TFBUNDLE, Case, manifest_of
from support.packages import Link, Program, conda

FILES = {
    "share/a": "a",
    "share/b": "b",
    "share/c": "c",
    "share/link": Link("a"),
    "bin/tool": Program("t"),
}


class Publish(Case):
    def setUp(self):
        super().setUp()
        self.package = conda("a", {**FILES, "lib/libdevice.10.bc": "x"})
        self.recipe(self.package, cuda="11.8")

    def hidden(self):
        return list(self.folder.glob(".out*"))

    def test_it_ends_with_size_count_driver_and_next_command(self):
        output = self.tfbundle("build", "lab.json").stdout
        count = len(manifest_of(self.folder / "lab")["files"])
        self.assertSays(
            output,
            f"KiB in {count} files",
            "driver 520.61.05",
            f"source {self.folder}/lab/bin/activate",
        )
        result = json.loads(self.build("--json").stdout)
        self.assertEqual(
            (str(self.bundle), count, "11.8"),
            (result["path"], result["files"], result["needs"]["cuda"]),
        )

    def test_path_umask_and_threads_change_nothing(self):
        self.build("-j1", umask=0o077)
        self.tfbundle("build", "lab.json", "-o", "deep/er/", "-j7", "--cache", "other", umask=0)
        self.assertEqual(manifest_of(self.bundle), manifest_of(self.folder / "deep/er"))
        self.assertEqual(
            [0o700, 0o644],
            [(self.bundle / path).stat().st_mode & 0o777 for path in ("", "share/a")],
        )

    def test_a_bundle_can_be_rebuilt_from_its_own_recipe(self):
        self.build()
        self.tfbundle("build", self.bundle / "share/tfbundle/recipe.json", "-o", "again")
        self.assertEqual(
            manifest_of(self.bundle)["files"], manifest_of(self.folder / "again")["files"]
        )

    def test_only_force_replaces_and_only_a_bundle(self):
        self.build()
        (self.bundle / "note").write_text("mine")
        self.assertIn("--force", self.build(status=1).stderr)
        self.build("--force")
        self.assertEqual((False, []), ((self.bundle / "note").exists(), self.hidden()))
        (self.bundle / "share/tfbundle/manifest.json").unlink()
        self.assertIn("is not a bundle", self.build("--force", status=1).stderr)
        self.assertTrue((self.bundle / "share/a").exists())

    def test_a_failed_rebuild_leaves_the_old_bundle(self):
        self.build()
        self.recipe(self.package, opens=["libcudnn.so.7"])
        self.build("--force", status=1)
        self.tfbundle("verify", self.bundle)

    def test_replacing_works_where_folders_cannot_be_swapped(self):
        self.build()
        self.recipe(conda("a", {"share/new": "new"}))
        self.build("--force", env=faults.lacking("exchange"))
        self.assertEqual(
            (["new", "tfbundle"], []), (sorted(os.listdir(self.bundle / "share")), self.hidden())
        )

    def test_keep_failed_keeps_the_work_and_a_report(self):
        self.recipe(self.package, opens=["libcudnn.so.7"])
        self.assertIn(
            f"{self.bundle}.failed/report.txt", self.build("--keep-failed", status=1).stderr
        )
        self.assertIn(
            "FAILED: lib/libcudnn.so.7", (self.folder / "out.failed/report.txt").read_text()
        )
        self.assertEqual("a", (self.folder / "out.failed/bundle/share/a").read_text())
        self.assertFalse(self.bundle.exists())

    def test_unusable_destinations_are_refused_before_any_download(self):
        for arguments, words in (
            (["-o", "a:b"], "colon"),
            (["-o", "lab.json/x"], "Not a directory"),
            (["-o", "x", "--cache", "x/store"], "inside the bundle's directory"),
        ):
            self.assertIn(words, self.tfbundle("build", "lab.json", *arguments, status=1).stderr)
        self.assertEqual([], self.server.requests)

    def stop_midway(self, number):
        arrived, done = threading.Event(), threading.Event()
        self.addCleanup(done.set)
        self.server.faults[self.package.file] = [lambda _: (arrived.set(), done.wait())]
        command = [TFBUNDLE, "build", "lab.json", "-o", self.bundle]
        with subprocess.Popen(
            command, env=self.env, cwd=self.folder, stderr=subprocess.DEVNULL
        ) as process:
            self.assertTrue(arrived.wait(20))
            process.send_signal(number)
        self.assertEqual(-number, process.returncode)

    def test_a_terminated_build_cleans_up(self):
        self.stop_midway(signal.SIGTERM)
        self.assertEqual((False, []), (self.bundle.exists(), self.hidden()))

    def test_the_next_build_clears_up_after_a_killed_one_and_restores_the_old_bundle(self):
        self.stop_midway(signal.SIGKILL)
        (workspace,) = self.hidden()
        self.tfbundle("build", "lab.json", "-o", workspace / "previous")
        self.assertIn("Restored", self.build(status=1).stderr)
        self.assertEqual([], self.hidden())
        self.assertEqual([self.package.sha256], os.listdir(self.store / "downloads"))
        self.tfbundle("verify", self.bundle)

    def test_verify_names_every_difference(self):
        self.build()
        self.assertIn("match", self.tfbundle("verify", self.bundle).stdout)
        (self.bundle / "share/a").write_text("A")
        (self.bundle / "share/b").unlink()
        (self.bundle / "share/c").chmod(0o400)
        (self.bundle / "share/link").unlink()
        (self.bundle / "share/link").symlink_to("c")
        (self.bundle / "prefix/bin/tool").chmod(0o644)
        (self.bundle / "lib/new").mkdir()
        (self.bundle / "lib/new/file").touch()
        self.assertSays(
            self.tfbundle("verify", self.bundle, status=1).stdout,
            "changed: share/a",
            "missing: share/b",
            "added: lib/new/file",
        )
        found = json.loads(self.tfbundle("verify", self.bundle, "--json", status=1).stdout)
        self.assertEqual(["prefix/bin/tool", "share/a", "share/link"], found["changed"])

    def test_verify_refuses_what_is_no_bundle(self):
        self.assertIn("is not a bundle", self.tfbundle("verify", self.files, status=1).stderr)
        self.build()
        (self.bundle / "share/tfbundle/manifest.json").write_text('{"format": 1, "files": []}')
        self.assertIn("lists no files", self.tfbundle("verify", self.bundle, status=1).stderr)
