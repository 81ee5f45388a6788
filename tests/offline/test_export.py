import gzip
import hashlib
import json
import os
import shutil
import signal
import tarfile

from support import faults
from support.case import needs, run, variables_of
from support.machine import LOADER
from support.packages import Link, Program, tar_bytes
from support.shipping import LARGE, SYSTEM, ShippingCase, id_of, tree_of

# These lie around the limits of tar's names, and of squashfs's blocks, runs and tables.
AWKWARD = {
    **{f"share/many/{number}{'x' * (number % 200)}": str(number) for number in range(1500)},
    **{f"share/size{size}": (LARGE * 2)[:size] for size in (131071, 131072, 131073, 1048576)},
    "share/é ü/" + "long/" * 60 + "name": "deep",
    "share/far": Link("é ü/" + "long/" * 60 + "name"),
    "share/twin": LARGE,
}


def oci_archive(layers, environment=(), damage=False):
    blobs = {}

    def blob(data):
        digest = hashlib.sha256(data).hexdigest()
        blobs[f"blobs/sha256/{digest}"] = data + b" " * damage
        return {"digest": f"sha256:{digest}", "size": len(data)}

    config = blob(json.dumps({"config": {"Env": environment}}).encode())
    manifest = {"config": config, "layers": [blob(tar_bytes(layer, "gz")) for layer in layers]}
    index = {"manifests": [blob(json.dumps(manifest).encode())]}
    return tar_bytes({**blobs, "index.json": json.dumps(index), "oci-layout": "{}"})


class ExportCase(ShippingCase):
    def setUp(self):
        super().setUp()
        self.base = self.folder / "base.tar"
        self.base.write_bytes(tar_bytes(SYSTEM))

    def export(self, bundle, name, *arguments, **options):
        base = ["--base", self.base] if name.endswith(("sif", "oci.tar", "def")) else []
        self.said = self.tfbundle("export", bundle, "-o", name, *base, *arguments, **options)
        return self.folder / name

    def unsquash(self, image, *arguments):
        shutil.rmtree(self.folder / "root", ignore_errors=True)
        run("unsquashfs", *arguments, "-d", self.folder / "root", image)
        return self.folder / "root"

    def read_oci(self, image):
        """Returns an image's config, and each layer's digest and names, after checking them."""
        with tarfile.open(image) as archive:

            def blob(descriptor):
                data = archive.extractfile("blobs/" + descriptor["digest"].replace(":", "/")).read()
                found = ("sha256:" + hashlib.sha256(data).hexdigest(), len(data))
                self.assertEqual((descriptor["digest"], descriptor["size"]), found)
                return data

            manifest = json.loads(
                blob(json.load(archive.extractfile("index.json"))["manifests"][0])
            )
            config, layers = json.loads(blob(manifest["config"])), []
            for layer, plain_id in zip(manifest["layers"], config["rootfs"]["diff_ids"]):
                plain = gzip.decompress(blob(layer))
                self.assertEqual(plain_id, "sha256:" + hashlib.sha256(plain).hexdigest())
                (self.folder / "layer").write_bytes(plain)
                with tarfile.open(self.folder / "layer") as members:
                    layers.append((layer["digest"], [m.name for m in members if not m.isdir()]))
        return config, layers


class Formats(ExportCase):
    @needs("zstd")
    def test_a_tar_runs_as_soon_as_it_is_unpacked(self):
        bundle = self.version(more=AWKWARD)
        for name in ("a.tar", "a.tar.gz", "a.tar.zst"):
            run("tar", "-xf", self.export(bundle, name), cwd=self.files, env={"LC_ALL": "C.UTF-8"})
            self.assertEqual(tree_of(bundle), tree_of(self.files / "lab"))
            self.assertIn("argument=-V", run(self.files / "lab/bin/python", "-V").stdout)
            shutil.rmtree(self.files / "lab")

    @needs("unsquashfs")
    def test_a_squashfs_holds_the_same_tree_and_equal_files_once(self):
        bundle = self.version(more=AWKWARD)
        for kind, options in (("gzip", []), ("zstd", ["--compression", "zstd"])):
            image = self.export(bundle, "a.sqfs", *options)
            self.assertIn(f"Compression {kind}", run("unsquashfs", "-s", image).stdout)
            self.assertEqual(tree_of(bundle), tree_of(self.unsquash(image)))
        once, twice = self.version("2"), self.version("3", {"share/twin": LARGE})
        sizes = [self.export(each, "b.sqfs").stat().st_size for each in (once, twice)]
        self.assertLessEqual(sizes[1] - sizes[0], 4096)

    @needs("unsquashfs")
    def test_a_sif_sets_its_environment_and_keeps_the_driver_folder(self):
        bundle = self.version()
        root = self.unsquash(self.export(bundle, "a.sif"), "-o", 32768)
        self.assertEqual(tree_of(bundle), tree_of(root / "tfbundle"))
        self.assertEqual("/tfbundle/lib64", os.readlink(root / "tfbundle-overlay/lib64"))
        script = 'for f in "$0"/.singularity.d/env/*.sh; do . "$f"; done; /usr/bin/env'
        for host in ({"PATH": None}, {"PYTHONPATH": "/host", "CUDA_HOME": "/host"}):
            found = variables_of(run("sh", "-euc", script, root, env=host).stdout)
            self.assertEqual("/tfbundle/lib64:/.singularity.d/libs", found["LD_LIBRARY_PATH"])
            self.assertEqual(host.get("PYTHONPATH"), found.get("PYTHONPATH"))
            self.assertEqual("/tfbundle", found["CUDA_HOME"])

    def test_two_bundles_with_one_cuda_share_its_layer(self):
        config, first = self.read_oci(self.export(self.version("1"), "a.oci.tar"))
        _, second = self.read_oci(self.export(self.version("2", modules=["six"]), "b.oci.tar"))
        self.assertEqual(first[:2], second[:2])
        self.assertNotEqual(first[2], second[2])
        self.assertEqual(
            ["tfbundle/lib/libcublas.so.9.0", "tfbundle/lib/libdevice.10.bc"], first[1][1]
        )
        self.assertIn("CUDA_HOME=/tfbundle", config["config"]["Env"])

    def test_every_format_is_the_same_for_another_path_store_umask_day_and_thread_count(self):
        one = self.version(more=AWKWARD, summary="$(x) `y` 100% {{ z }}")
        other = self.folder / "else where/it"
        options = ["--no-bytecode", "--cache", "other-store", "-j5"]
        self.tfbundle("build", "lab.json", "-o", other, *options, umask=0o077)
        for path in other.rglob("*"):
            os.utime(path, (1e9, 1e9), follow_symlinks=False)
        for name in ("a.tar.gz", "a.tar.zst", "a.sqfs", "a.oci.tar", "a.sif", "a.def"):
            self.export(one, f"one/{name}", "-j1")
            self.export(other, f"two/{name}", "-j7", umask=0o077, env={"TZ": "Asia/Tokyo"})
        self.assertEqual(8, len(tree_of(self.folder / "one")))
        self.assertEqual(tree_of(self.folder / "one"), tree_of(self.folder / "two"))
        self.assertSays(
            (self.folder / "one/a.def").read_text(), "_(x) _y_ 100_ __ z __", id_of(one)
        )


class Bases(ExportCase):
    def test_an_oci_base_is_flattened_with_its_whiteouts_and_variables(self):
        lower = {**SYSTEM, "gone": "", "hidden/old": "", "kept/old": "", "big": LARGE}
        upper = {".wh.gone": "", "hidden/new": "", "hidden/.wh..wh..opq": "", "bin/more": ""}
        upper["again"] = Link("big", hard=True)
        self.base.write_bytes(oci_archive([lower, upper], ["PATH=/site/bin", "SITE=1"]))
        config, layers = self.read_oci(self.export(self.version(), "a.oci.tar"))
        names = set(layers[0][1])
        self.assertLessEqual({"hidden/new", "kept/old", "usr/bin/more", "again"}, names)
        self.assertEqual(set(), names & {"gone", "hidden/old", ".wh.gone"})
        self.assertLessEqual(
            {"PATH=/tfbundle/bin:/site/bin", "SITE=1"}, set(config["config"]["Env"])
        )

    @needs("unsquashfs")
    def test_a_bases_links_and_devices_reach_nothing_outside(self):
        device = tarfile.TarInfo("dev/null")
        device.type = tarfile.CHRTYPE
        files = {**SYSTEM, "dev/null": device, "out": Link(str(self.files)), "out/planted": "x"}
        self.base.write_bytes(tar_bytes(files))
        listing = run("unsquashfs", "-o", 32768, "-l", self.export(self.version(), "a.sif")).stdout
        self.assertIn(f"squashfs-root{self.files}/planted", listing)
        self.assertNotIn("dev/null", listing)
        self.assertFalse((self.files / "planted").exists())

    def test_an_unfit_base_is_refused_by_cause(self):
        with open(shutil.which("true"), "rb") as file:
            bundle = self.version(more={"libexec/true": Program(file.read())})
        for content, words in (
            (tar_bytes({"bin/sh": ""}), f"has no /{LOADER}"),
            (tar_bytes({**SYSTEM, "lib64/libc.so.6": "\0GLIBC_2.2.5\0"}), "the base has 2.2.5"),
            (tar_bytes({**SYSTEM, "../up": ""}), "unsafe name"),
            (tar_bytes({**SYSTEM, "tfbundle/bin": ""}), "/tfbundle already"),
            (tar_bytes({"manifest.json": "[]"}), "skopeo copy"),
            (oci_archive([SYSTEM], damage=True), "does not have that hash"),
            (b"not an archive", "cannot read the archive"),
        ):
            self.base.write_bytes(content)
            self.assertFalse(self.export(bundle, "a.sif", status=1).exists())
            self.assertIn(words, self.said.stderr)

    def test_a_users_own_recipe_called_base_still_wins(self):
        self.assertIn("glibc, a shell", self.tfbundle("show", "base").stdout)
        (self.folder / "base.json").write_text('{"format": 1, "summary": "my own"}')
        self.assertIn("my own", self.tfbundle("show", "base").stdout)


class Safety(ExportCase):
    def test_a_kill_at_every_step_leaves_the_last_good_image(self):
        first, second = self.version("1"), self.version("2")
        new = self.export(second, "a.sqfs").read_bytes()
        steps = faults.calls_of(self, "export", second, "-o", "a.sqfs", "-j1")
        old = self.export(first, "a.sqfs").read_bytes()
        for step in range(1, len(steps) + 1):
            image = self.export(
                second, "a.sqfs", "-j1", env=faults.failing(step, 0), status=-signal.SIGKILL
            )
            # Only the last flush comes after the rename.
            self.assertEqual(old if step < len(steps) else new, image.read_bytes())
        self.assertEqual(new, self.export(second, "a.sqfs").read_bytes())
        self.assertEqual([], faults.hidden_in(self.folder))

    def test_a_damaged_bundle_is_not_exported(self):
        bundle = self.version()
        (bundle / "share/large").write_bytes(LARGE[::-1])
        for name in ("a.tar.zst", "a.tar.gz", "a.sqfs", "a.oci.tar"):
            self.assertFalse(self.export(bundle, name, status=1).exists())
            self.assertSays(self.said.stderr, "share/large", "verify --repair")

    def test_bad_requests_lose_nothing(self):
        bundle = self.version()
        (self.folder / "train.py").write_text("mine")
        for name, arguments, status, words in (
            ("a.zip", [], 2, "--format needs"),
            ("a", ["--format", "sqashfs"], 2, "did you mean 'squashfs'"),
            ("a.tar.xz", ["--format", "tar"], 2, ".tar.zst"),
            ("a.tar.gz", ["--compression", "zstd"], 2, "does not fit"),
            ("a.sqfs", ["--base", "files"], 2, "bundle alone"),
            ("train.py", ["--format", "squashfs"], 1, "--force"),
            ("files", ["--format", "squashfs", "--force"], 1, "not a file"),
            ("v1/a.sqfs", [], 1, "inside the bundle"),
        ):
            self.export(bundle, name, *arguments, status=status)
            self.assertIn(words, self.said.stderr)
        self.assertEqual("mine", (self.folder / "train.py").read_text())
