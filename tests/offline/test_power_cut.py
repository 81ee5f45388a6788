"""What a command reports as done is on the disk. A copy of a loop device plays the power cut."""

import contextlib
import json
import shutil
import tarfile

from support import faults, packages
from support.case import needs, run
from support.shipping import ShippingCase, tree_of
from support.users import as_root

SEARCHED = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}


@as_root
@needs("mount")
class PowerCut(ShippingCase):
    @contextlib.contextmanager
    def mounted(self, image, name):
        place = self.folder / name
        place.mkdir()
        # Left alone, ext4 would commit every five seconds, and flush a file that replaces another.
        if run(
            "mount", "-o", "loop,commit=300,noauto_da_alloc", image, place, status=None
        ).returncode:
            self.skipTest("no loop device can be mounted here")
        try:
            yield place
        finally:
            run("umount", place)
            place.rmdir()

    def setUp(self):
        super().setUp()
        self.image = self.folder / "image"
        with self.image.open("wb") as file:
            file.truncate(64 << 20)
        if not shutil.which("mkfs.ext4", path=SEARCHED["PATH"]):
            self.skipTest("not installed: mkfs.ext4")
        run("mkfs.ext4", "-q", self.image, env=SEARCHED)

    def cut_after(self, disk, *arguments, **options):
        """Returns what the command left, and what a power cut at its end would have left."""
        self.tfbundle(*arguments, **options)
        run("cp", "--sparse=always", self.image, self.folder / "copy")
        with self.mounted(self.folder / "copy", "after") as after:
            # The removal of scratch files and of old versions need not be on the disk yet.
            survived = tree_of(after)
        wanted = tree_of(disk)
        return wanted, {path: survived.get(path) for path in wanted}

    def test_every_kind_of_result_survives(self):
        first, second = self.version("1"), self.version("2", modules=["ipykernel"])
        build = ["build", "lab.json", "--no-bytecode", "--cache", "disk/store", "-o"]
        with tarfile.open(self.folder / "own.tar", "w") as archive:
            archive.add(first / "share/word", "share/own")
        with self.mounted(self.image, "disk") as disk:
            own = {"name": "own", "version": "1", "path": "../own.tar"}
            (disk / "own.json").write_text(json.dumps({"format": 1, "files": [own]}))
            run("sync", "-f", disk)
            for command in (
                [*build, "disk/deep/er/bundle"],
                [*build, "disk/deep/er/bundle", "--force", "--link"],
                [*build, "disk/linked", "--link"],
                ["ship", first, "disk/site"],
                ["ship", second, "disk/site"],
                ["ship", "--rollback", "disk/site/lab"],
                ["lock", "disk/own.json", "--cache", "disk/store"],
                ["export", first, "-o", "disk/a.sqfs"],
                ["export", second, "-o", "disk/a.sqfs"],
                ["emit", "sbatch", first, "-o", "disk/job.sh"],
                ["new", "disk/mine", "--tensorflow"],
                ["fetch", "lab.json", "-o", "disk/files"],
                ["overlay", first, "disk/own"],
                ["overlay", second, "disk/own"],
            ):
                with self.subTest(command=command):
                    self.assertEqual(*self.cut_after(disk, *command))
            (disk / "deep/er/bundle/share/word").unlink()
            self.assertEqual(*self.cut_after(disk, "verify", "--repair", "disk/deep/er/bundle"))

    def test_the_copy_does_lose_what_was_not_flushed(self):
        self.recipe(packages.conda("a", {"share/a": "a"}))
        with self.mounted(self.image, "disk") as disk:
            command = ["build", "lab.json", "-o", "disk/bundle"]
            self.assertNotEqual(*self.cut_after(disk, *command, env=faults.lacking("flush")))
