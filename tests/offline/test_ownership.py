"""No command deletes or replaces what it cannot prove that it wrote."""

import hashlib
import json
import os
import shutil
import tarfile

from support import faults, packages
from support.case import needs, run
from support.packages import tar_bytes
from support.shipping import ShippingCase, id_of, tree_of

from offline.test_export import ExportCase


def put(path, text="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.write_text(text)
    return path


class Bundles(ShippingCase):
    def meddle(self, bundle):
        """Adds and edits files. Returns them as tree_of() would."""
        put(bundle / "results/model.ckpt").parent.chmod(0o700)
        put(bundle / "share/seven", "7654321")
        put(bundle / "share/tfbundle/notes")
        names = ("results/model.ckpt", "share/seven", "share/tfbundle/notes")
        return {name: tree_of(bundle)[name] for name in names}

    def test_force_deletes_only_what_matches_the_manifest(self):
        for number, lacks in enumerate(([], ["exchange"]), 1):
            theirs = self.meddle(self.version(where=self.bundle, arguments=["--force"]))
            result = self.build("--force", "--json", env=faults.lacking(*lacks))
            kept = self.folder / f"out.added-{number}"
            self.assertEqual(str(kept), json.loads(result.stdout)["moved_to"])
            self.assertIn(str(kept), result.stderr)
            self.assertEqual(theirs, tree_of(kept))
            self.assertEqual(0o700, (kept / "results").stat().st_mode & 0o777)
            self.tfbundle("verify", self.bundle)

    def test_force_leaves_nothing_of_an_untouched_bundle(self):
        self.version(where=self.bundle)
        run("chmod", "-R", "a-w", self.bundle)
        self.assertNotIn("warning", self.build("--force").stderr)
        self.assertEqual(["out"], [path.name for path in self.folder.glob("*out*")])

    def test_force_follows_no_link_and_trusts_no_broken_manifest(self):
        self.version(where=self.bundle)
        shutil.move(self.bundle / "share", self.folder / "elsewhere")
        (self.bundle / "share").symlink_to(self.folder / "elsewhere")
        before = tree_of(self.folder / "elsewhere")
        self.build("--force")
        self.assertEqual(before, tree_of(self.folder / "elsewhere"))
        put(self.bundle / "share/tfbundle/manifest.json", "{")
        before = tree_of(self.bundle)
        self.assertIn("out.old-1", self.build("--force").stderr)
        self.assertEqual(before, tree_of(self.folder / "out.old-1"))

    def test_a_kill_at_any_rename_loses_none_of_the_users_files(self):
        original = self.version(where=self.folder / "original")
        theirs = self.meddle(original)
        command = ["build", "lab.json", "-o", "work/it", "--force", "--no-bytecode", "-j1"]

        def prepare():
            shutil.rmtree(self.folder / "work", ignore_errors=True)
            shutil.copytree(original, self.folder / "work/it", symlinks=True)

        for lacks in ([], ["exchange"]):
            prepare()
            calls = faults.calls_of(self, *command, features=lacks)
            for step in [step for step, call in enumerate(calls, 1) if call == "rename"]:
                prepare()
                self.tfbundle(*command, env=faults.failing(step, 0, *lacks), status=-9)
                self.tfbundle(*command)
                self.assertEqual(theirs, tree_of(self.folder / "work/it.added-1"))
                self.assertEqual([], faults.hidden_in(self.folder / "work"))

    def test_prune_keeps_what_was_added_to_a_version_and_an_edited_modulefile(self):
        old = id_of(self.version("1"))
        self.tfbundle("ship", "v1", "site")
        self.tfbundle("ship", self.version("2"), "site")
        theirs = self.meddle(self.folder / "site/lab" / old)
        modules = self.folder / "site/modulefiles/lab"
        edited = put(modules / old, (modules / old).read_text() + "prereq gcc\n").read_text()
        found = json.loads(
            self.tfbundle("ship", "--prune", "site/lab", "--older-than", 0, "--json").stdout
        )
        self.assertEqual([old], found["removed"])
        self.assertEqual([theirs], [tree_of(self.folder / path) for path in found["moved_to"]])
        self.assertEqual(
            {f".{old}.kept-1": edited}, {p.name: p.read_text() for p in modules.glob(f"*{old}*")}
        )

    def test_ship_leaves_a_sites_default_and_its_edits(self):
        name, modules = id_of(self.version()), self.folder / "site/modulefiles/lab"
        default = put(modules / ".version", '#%Module\nset ModulesVersion "1.15"\n').read_text()
        self.assertIn("module load lab", self.tfbundle("ship", "v1", "site").stderr)
        edited = put(modules / name, (modules / name).read_text() + "prereq gcc\n").read_text()
        self.tfbundle("ship", "v1", "site")
        self.assertEqual(
            [default, edited], [(modules / file).read_text() for file in (".version", name)]
        )

    def test_ship_mends_its_own_modulefiles_after_dest_has_moved(self):
        self.tfbundle("ship", self.version(), "site")
        (self.folder / "site").rename(self.folder / "moved")
        self.assertNotIn("warning", self.tfbundle("ship", "v1", "moved").stderr)
        texts = [path.read_text() for path in (self.folder / "moved/modulefiles/lab").iterdir()]
        self.assertEqual([True] * 3, [f"{self.folder}/moved/lab" in text for text in texts])

    def test_repair_keeps_an_edited_file(self):
        for number, lacks in enumerate(([], ["link"]), 1):
            theirs = self.meddle(self.version(where=self.bundle, arguments=["--force"]))
            self.tfbundle("verify", "--repair", self.bundle, env=faults.lacking(*lacks))
            kept = self.folder / f"out.added-{number}"
            self.assertEqual(theirs, tree_of(kept))
            self.assertEqual(0o700, (kept / "results").stat().st_mode & 0o777)

    def test_what_nfs_leaves_of_an_open_file_is_no_damage_and_nobodys_work(self):
        self.version(where=self.bundle)
        put(self.bundle / "share/.nfs0000000000a1b2c300000001")
        self.tfbundle("verify", self.bundle)
        self.assertIn("tries again", self.build("--force").stderr)
        next(self.folder.glob(".out*/share/.nfs*")).unlink()
        self.build("--force")
        self.assertEqual(["out"], [path.name for path in self.folder.glob("*out*")])


class Exports(ExportCase):
    NAMES = ("a.tar", "a.tar.gz", "a.tar.zst", "a.sqfs", "a.sif", "a.oci.tar", "a.def")

    def assertRefused(self, bundle, name):
        before = (self.folder / name).read_bytes()
        self.assertEqual(before, self.export(bundle, name, status=1).read_bytes(), name)
        self.assertIn("--force", self.said.stderr)
        self.assertNotEqual(before, self.export(bundle, name, "--force").read_bytes())

    def test_an_unchanged_export_of_any_bundle_is_replaced(self):
        first, second = self.version("1"), self.version("2", summary="another")
        for name in self.NAMES:
            before = self.export(
                first, name, *["--compression", "zstd"] * name.endswith("sqfs")
            ).read_bytes()
            self.assertNotEqual(before, self.export(second, name).read_bytes())
            self.assertEqual(before[:4], self.export(first, name).read_bytes()[:4])

    def test_a_changed_export_is_not(self):
        bundle = self.version()
        for name in ("a.tar", "a.oci.tar"):
            with tarfile.open(self.export(bundle, name), "a") as archive:
                archive.add(self.base, "lab/notes")
            self.assertRefused(bundle, name)
        with self.export(bundle, "a.sif").open("r+b") as file:
            file.seek(72)  # The time of the last change.
            file.write((1_700_000_000).to_bytes(8, "little"))
        self.assertRefused(bundle, "a.sif")
        for name in ("a.sqfs", "a.sif", "a.def"):
            with self.export(bundle, name).open("ab") as file:
                file.write(b"more\n")
            self.assertRefused(bundle, name)

    @needs("mksquashfs", "zstd")
    def test_nor_is_a_users_own_archive_of_the_same_format(self):
        bundle = self.version()
        run("tar", "--zstd", "-cf", "a.tar.zst", "v1", cwd=self.folder)
        (self.folder / "a.tar.gz").write_bytes(tar_bytes({"lab/data": "1"}, "gz"))
        alike = ["-mkfs-time", "315532800", "-all-root", "-no-xattrs", "-no-exports"]
        run("mksquashfs", self.files, self.folder / "a.sqfs", *alike)
        put(self.folder / "a.sif", "#!/usr/bin/env run-singularity\n")
        for name in ("a.tar.zst", "a.tar.gz", "a.sqfs", "a.sif"):
            self.assertRefused(bundle, name)

    def test_force_without_a_name_keeps_what_is_there(self):
        put(self.folder / "lab.sqfs")
        self.tfbundle("export", self.version(), "--format", "squashfs", "--force")
        self.assertEqual("mine", (self.folder / "lab.sqfs.kept-1").read_text())


class SingleFiles(ShippingCase):
    def test_fetch_keeps_a_patched_file_and_a_browsers_partial_one(self):
        wheel, other = packages.wheel("a", {"a.py": ""}), packages.wheel("b", {"b.py": ""})
        self.recipe(wheel, other)
        patched, partial = (
            put(self.folder / "to" / wheel.file),
            put(self.folder / f"to/{other.file}.part"),
        )
        self.assertIn(f"{patched}.kept-1", self.tfbundle("fetch", "lab.json", "-o", "to").stderr)
        self.assertEqual(wheel.data, patched.read_bytes())
        self.assertEqual(
            ["mine"] * 2, [partial.read_text(), next(patched.parent.glob("*.kept-1")).read_text()]
        )

    def test_lock_keeps_a_file_that_is_more_than_a_lock_and_writes_through_a_link(self):
        (self.folder / "own.tar").write_bytes(tar_bytes({"share/own": "own"}))
        put(
            self.folder / "lab.json",
            '{"format": 1, "files": [{"name": "own", "version": "1", "path": "own.tar"}]}',
        )
        lock = put(self.folder / "shared/lock", "<<<<<<< HEAD\n")
        (self.folder / "lab.lock.json").symlink_to(lock)
        self.tfbundle("lock", "lab.json")
        self.assertNotIn("warning", self.tfbundle("lock", "lab.json", "--upgrade").stderr)
        commented = put(lock, "// for the paper\n" + lock.read_text()).read_text()
        self.tfbundle("lock", "lab.json", "--upgrade")
        kept = [path.read_text() for path in sorted(lock.parent.glob("lock.kept-*"))]
        self.assertEqual(["<<<<<<< HEAD\n", commented], kept)
        self.assertTrue((self.folder / "lab.lock.json").is_symlink())

    def test_an_edited_kernel_needs_force_and_is_kept_unless_it_was_named(self):
        first, second = (self.version(word, modules=["ipykernel"]) for word in "12")
        spec = self.folder / "home/.local/share/jupyter/kernels/lab/kernel.json"
        for bundle in (first, second):
            self.tfbundle("emit", "kernel", bundle, "--install")
        for number, edit in enumerate(({"env": {"A": "1"}}, {"display_name": "Thesis"}), 1):
            edited = put(spec, json.dumps({**json.loads(spec.read_text()), **edit})).read_text()
            self.tfbundle("emit", "kernel", first, "--install", status=1)
            self.tfbundle("emit", "kernel", first, "--install", "--force")
            self.assertEqual(edited, spec.with_name(f"kernel.json.kept-{number}").read_text())

    def test_manual_replaces_only_its_own_pages(self):
        self.tfbundle("manual", "man")
        older = ".TH of another release\n"
        put(
            self.folder / "man/tfbundle.1",
            f'{older}.\\" sha256 {hashlib.sha256(older.encode()).hexdigest()}\n',
        )
        page = self.folder / "man/tfbundle-ship.1"
        put(page, page.read_text() + "Ask the help desk.\n")
        self.tfbundle("manual", "man")
        self.assertEqual([f"{page}.kept-1"], list(map(str, page.parent.glob("*kept*"))))

    def test_renewing_an_overlay_keeps_edits(self):
        self.tfbundle("overlay", self.version("1"), "own")
        script, protected = self.folder / "own/bin/activate", self.folder / "own/protected.txt"
        edited = put(script, script.read_text() + "export MINE=1\n").read_text()
        put(protected, "scipy<2\n")
        self.tfbundle("overlay", self.version("2"), "own")
        self.assertEqual([edited, "scipy<2\n"], [script.read_text(), protected.read_text()])
        self.assertEqual([], list(self.folder.glob("own/**/*.kept-*")))
        said = self.tfbundle("overlay", self.version("3", modules=["numpy"]), "own").stderr
        self.assertIn("numpy==1.0", protected.read_text())
        self.assertIn(f"{protected}.kept-1", said)
        self.assertEqual("scipy<2\n", protected.with_name("protected.txt.kept-1").read_text())


class Store(ShippingCase):
    def test_prune_leaves_everything_else_in_a_folder_that_was_not_only_a_store(self):
        digest = "a" * 64
        names = [
            "solver/main.c",
            "solver/uv/notes",
            "solver/pkgs/mine.conda",
            f"downloads/{digest}",
            f"downloads/{digest}.partner",
            f"bytecode/{digest}",
            f"trees/{digest}",
            f"trees/{digest}-{digest[:16]}/notes",
        ]
        for name in names:
            put(self.store / name)
        before = tree_of(self.store)
        self.version(arguments=["--link"])
        self.assertGreater(len(tree_of(self.store)), len(before))
        self.assertIn(digest, self.tfbundle("cache", "prune").stderr)
        self.assertEqual(before, tree_of(self.store))

    def test_a_marker_that_another_hosts_prune_left_makes_no_build_wait(self):
        marker = self.store / ".prune.tfbundle-00000000-1"
        marker.mkdir(parents=True)
        os.utime(marker, (marker.stat().st_mtime - 3600,) * 2)
        self.recipe(packages.conda("a", {"a": ""}))
        self.assertNotIn("Waiting", self.build().stderr)
