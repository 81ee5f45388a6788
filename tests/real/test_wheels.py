"""Real wheels, installed by tfbundle and by pip."""

from pathlib import Path

from support import real
from support.case import Case, manifest_of, run, write_locked

RECIPE = "tf-2.12-cuda11.8-lab"
# Each installer writes these for itself, and a bundle's pip marks the directory that it fills.
NOTES = ("RECORD", "INSTALLER", "REQUESTED", "direct_url.json", "RECORD.jws", ".tfbundle-packages")


class Wheels(Case):
    def test_the_trees_are_the_same(self):
        real.download(RECIPE)
        files = [
            file
            for file in real.shown(RECIPE)["files"]
            if not file["name"].startswith(("cud", "nvidia"))
        ]
        # A conda package and a wheel have this name, and the manifest does not tell them apart.
        files = [file for file in files if (file["kind"], file["name"]) != ("conda", "tzdata")]
        wheels = {
            file["name"]: real.DOWNLOADS / file["file"] for file in files if file["kind"] == "wheel"
        }
        self.assertGreater(len(wheels), 100)
        write_locked(self.folder / "lab.json", {"optional": {"*": "CUDA is left out"}}, files)
        self.build("--offline", "--from", real.DOWNLOADS)
        theirs = self.folder / "pip"
        options = [
            "--no-deps",
            "--no-index",
            "--no-compile",
            "--ignore-installed",
            "--prefix",
            theirs,
        ]
        run(self.bundle / "bin/pip", "install", *options, *wheels.values())

        def counts(path):
            return (
                path.name not in NOTES
                and "__pycache__" not in path.parts
                and "tfbundle" not in path.parts
            )

        ours = [
            file
            for file in manifest_of(self.bundle)["files"]
            if file["package"] in wheels and "link" not in file
        ]
        ours = {file["path"] for file in ours if counts(Path(file["path"]))}
        wanted = [path.relative_to(theirs) for path in theirs.rglob("*") if path.is_file()]
        self.assertEqual(ours, {str(path) for path in wanted if counts(path)})
        for path in ours:
            mine, pips = self.bundle / path, theirs / path
            self.assertEqual(mine.stat().st_mode & 0o100, pips.stat().st_mode & 0o100, path)
            with mine.open("rb") as file:
                is_elf = file.read(4) == b"\x7fELF"
            # A library's run path is edited in place, and a command starts another way.
            if is_elf:
                self.assertEqual(mine.stat().st_size, pips.stat().st_size, path)
            elif not path.startswith("bin/"):
                self.assertTrue(mine.read_bytes() == pips.read_bytes(), path)
        print(f"[{len(wheels)} wheels, {len(ours)} files] ", end="")
