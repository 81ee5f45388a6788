"""Private stays private, and groups can share."""

import itertools
import json
import os
import shutil
import stat

from support import packages
from support.case import needs, run
from support.shipping import ShippingCase
from support.users import FIRST, GROUP, SECOND, as_root, group_folder, tfbundle_as

OUTPUTS = {
    "out": ["build", "lab.json", "-o", "out", "--no-bytecode", "--force", "--link"],
    "own": ["overlay", "v1", "own"],
    "job.sh": ["emit", "sbatch", "v1", "-o", "job.sh"],
    "module": ["emit", "modulefile", "v1", "-o", "module"],
    "a.tar": ["export", "v1", "-o", "a.tar"],
    "mine.json": ["new", "mine", "--tensorflow", "--force"],
    "local.lock.json": ["lock", "local.json", "--upgrade"],
}


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


class Private(ShippingCase):
    def setUp(self):
        super().setUp()
        self.version(arguments=["--cache", "other"])
        (self.folder / "local.tar").write_bytes(packages.tar_bytes({"share/local": ""}))
        local = {"name": "local", "version": "1", "path": "local.tar"}
        (self.folder / "local.json").write_text(json.dumps({"format": 1, "files": [local]}))

    def test_new_results_and_the_store_follow_the_umask(self):
        for umask in (0o077, 0o027, 0o002):
            for name, command in OUTPUTS.items():
                self.tfbundle(*command, umask=umask)
                widest = 0o777 if name in ("out", "own", "job.sh") else 0o666
                self.assertEqual(widest & ~umask, mode_of(self.folder / name), name)
            parts = [self.store, self.store / "downloads", self.store / "trees"]
            self.assertEqual({0o777 & ~umask}, set(map(mode_of, parts)))
            self.assertEqual({0o666 & ~umask}, set(map(mode_of, parts[1].iterdir())))
            self.assertEqual({0o755 & ~umask}, set(map(mode_of, parts[2].iterdir())))
            self.assertEqual(
                {0o755, 0o644}, {mode_of(self.bundle / path) for path in ("share", "bin/activate")}
            )
            run("rm", "-r", *OUTPUTS, self.store, cwd=self.folder)

    def test_a_result_keeps_the_mode_of_what_it_replaces(self):
        for name, command in OUTPUTS.items():
            self.tfbundle(*command)
            for mode, umask in ((0o700, 0), (0o775, 0o077)):
                (self.folder / name).chmod(mode)
                self.tfbundle(*command, umask=umask)
                self.assertEqual(mode, mode_of(self.folder / name), name)

    @as_root
    @needs("setfacl")
    def test_it_keeps_the_group_and_acl_too_and_a_default_acl_beats_the_umask(self):
        if run("setfacl", "-m", f"d:g:{GROUP}:rwx,d:o::---", self.folder, status=None).returncode:
            self.skipTest("this file system has no ACLs")
        for name, command in OUTPUTS.items():
            self.tfbundle(*command, umask=0o077)
            self.assertEqual(0o060, mode_of(self.folder / name) & 0o067, name)
            os.chown(self.folder / name, 0, GROUP)
            run("setfacl", "-m", f"g::---,u:{FIRST}:r--", self.folder / name)
            before = run("getfacl", self.folder / name).stdout
            self.tfbundle(*command)
            self.assertEqual(before, run("getfacl", self.folder / name).stdout)


@as_root
class Group(ShippingCase):
    def test_two_members_use_one_store(self):
        work, common = (
            group_folder(self.folder / "work"),
            packages.conda("common", {"share/common": "1"}),
        )
        for mode, umask in itertools.product((0o2775, 0o3770), (0o002, 0o022, 0o077)):
            group_folder(self.store, mode)
            self.server.requests.clear()
            for user in (FIRST, SECOND):
                own = packages.conda(f"own{user}", {"share/own": str(user)})
                self.recipe(common, own)
                command = ["build", "lab.json", "-o", work / str(user), "--link", "--force"]
                said = tfbundle_as(self, user, *command, umask=umask).stderr
                self.assertNotIn("warning", said)
                self.assertTrue((self.store / "downloads" / own.sha256).exists())
                self.assertEqual(2, (work / f"{user}/share/common").stat().st_nlink)
            self.assertEqual(4 if umask == 0o077 else 3, len(self.server.requests))
            for user in (SECOND, FIRST):
                tfbundle_as(self, user, "cache", "prune")
            self.assertEqual([], [path for path in self.store.rglob("*") if path.is_file()])
            shutil.rmtree(self.store)

    @needs("micromamba")
    def test_two_members_lock_with_one_store(self):
        self.server.offer(packages.conda("a", {"share/a": ""}))
        work, solver = (
            group_folder(self.folder / "work"),
            shutil.copy(shutil.which("micromamba"), self.folder),
        )
        group_folder(self.store)
        for user in (FIRST, SECOND):
            (work / f"{user}.json").write_text('{"format": 1, "conda": ["a"]}')
            env = {"PATH": os.path.dirname(solver), "HOME": work / str(user)}
            tfbundle_as(self, user, "lock", work / f"{user}.json", env=env, umask=0o022)
        self.assertEqual(
            [0o700] * 2, [mode_of(path) & 0o777 for path in (self.store / "solver").iterdir()]
        )

    def test_another_members_partial_download_is_no_obstacle(self):
        package = packages.conda("a", {"share/a": "a"})
        self.recipe(package)
        partial = group_folder(group_folder(self.store) / "downloads") / f"{package.sha256}.part"
        partial.write_bytes(package.data[:9])
        tfbundle_as(
            self, SECOND, "build", "lab.json", "-o", group_folder(self.folder / "work") / "b"
        )
        self.assertEqual(package.data, partial.with_suffix("").read_bytes())

    def test_in_a_sticky_dest_each_member_ships_under_names_of_their_own(self):
        self.version()
        group_folder(self.folder / "site", 0o3775)
        for user in (FIRST, SECOND):
            tfbundle_as(self, user, "ship", "v1", "site", "--name", f"of{user}")
        said = tfbundle_as(self, SECOND, "ship", "v1", "site", "--name", f"of{FIRST}", status=1)
        self.assertSays(said.stderr, "chmod g+w", "--name")

    def test_force_over_another_members_bundle_keeps_what_it_cannot_delete(self):
        self.version()
        group_folder(self.folder / "work")
        for user in (FIRST, SECOND):
            command = [
                "build",
                "lab.json",
                "-o",
                "work/tf",
                "--force",
                "--no-bytecode",
                "--cache",
                f"work/{user}",
            ]
            said = tfbundle_as(self, user, *command, umask=0o022).stderr
        self.assertIn("tf.old-1", said)
        self.assertEqual(SECOND, (self.folder / "work/tf").stat().st_uid)
        self.tfbundle("verify", "work/tf.old-1")
