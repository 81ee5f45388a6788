"""Which of a release's builds is locked, from a page that lists them all as PyTorch's does."""

import shutil
from urllib.parse import quote

from support.machine import MACHINE, SUBDIR
from support.packages import conda, sdist, wheel
from support.server import Server

from offline.test_lock import LockCase

TAG = f"cp36-cp36m-linux_{MACHINE}"
BUILDS = ("cpu", "cu101", "cu110", "cu92", "rocm3.8")


class BuildsCase(LockCase):
    def setUp(self):
        super().setUp()
        self.page = ""

    def link(self, folder, package, with_hash=False):
        def answer(handler):
            handler.answer(200, self.linked[handler.path])

        path = f"/{folder}/{quote(package.file)}"
        self.linked = {**getattr(self, "linked", {}), path: package.data}
        self.server.faults[package.file] = [answer] * 100
        self.page += f'<a href="{path}{f"#sha256={package.sha256}" * with_hash}">a</a>'
        (self.files / "all.html").write_text(self.page)
        return package

    def link_builds(self, name, version, builds=BUILDS, **more):
        for build in builds:
            self.link(build, wheel(name, {}, f"{version}+{build}", tag=TAG, **more))

    def keys(self, cuda, *lines):
        keys = {"format": 2, "conda": ["python"], "pip": lines, "optional": {"nvvm/*": "not used"}}
        keys["find_links"] = [f"{self.server.url}/all.html"]
        return {**keys, "cuda": cuda} if cuda else keys


class Labels(BuildsCase):
    def setUp(self):
        super().setUp()
        self.offer(wheel("torch", {}, "1.7.1"), wheel("torchvision", {}, "0.8.2"))
        self.link_builds("torch", "1.7.1")

    def test_every_package_gets_the_build_for_the_recipes_cuda(self):
        self.link_builds("torchvision", "0.8.2")
        self.link_builds("gather", "2.0", ("pt17cpu", "pt17cu101", "pt17cu111", "pt17cu92"))
        self.offer(wheel("torchaudio", {}, "0.7.2"))
        lines = ("torch==1.7.1", "torchvision", "torchaudio")
        self.assertEqual(
            {"torch": "1.7.1", "torchvision": "0.8.2", "torchaudio": "0.7.2"},
            self.versions(**self.keys("10.2", *lines)),
        )
        self.assertIn("torch is 1.7.1, because other builds", self.said.stderr)
        found = self.versions("--upgrade", **self.keys("11.0", *lines, "gather"))
        self.assertEqual(
            ["1.7.1+cu110", "0.8.2+cu110", "2.0+pt17cu111"],
            [found[name] for name in ("torch", "torchvision", "gather")],
        )

    def test_another_build_is_refused_even_by_name(self):
        self.link_builds("torchvision", "0.8.2", ["cu92"])
        for cuda, *lines, words in (
            ("10.2", "torch==1.7.1+cpu", "built for the CPU"),
            ("10.2", "torch==1.7.1+rocm3.8", "built for AMD's GPUs"),
            ("11.0", "torch==1.7.1+cu110", "torchvision==0.8.2+cu92", "built for CUDA 9.2"),
            ("11.0", "torch==1.7.1+cu110", "torchvision", "0.8.2 is built for CUDA 10.2"),
        ):
            self.assertIn(words, self.lock(status=1, **self.keys(cuda, *lines)))

    def test_the_cpus_builds_that_have_no_label_are_refused_too(self):
        package = conda("pytorch", {}, "1.7.1")
        package.file = "pytorch-1.7.1-cpu_py36_0.tar.bz2"
        self.offer(package, wheel("tensorflow", {}, "1.13.1"))
        said = self.lock(status=1, cuda="10.2", conda=["python", "pytorch"])
        self.assertSays(said, "built for the CPU alone", "pytorch=*=cuda*")
        self.assertIn("tensorflow-gpu", self.lock(status=1, **self.keys("10.0", "tensorflow")))

    def test_an_index_of_the_cpus_builds_gives_way_to_pypi_and_to_no_older_release(self):
        (self.folder / "index").mkdir()
        index = Server(self.folder / "index")
        self.addCleanup(index.stop)
        for version in ("0.2.0", "0.8.2+cpu"):
            index.offer(wheel("torchvision", {}, version))
        keys = {**self.keys("10.2", "torch==1.7.1", "torchvision"), "find_links": []}
        found = self.versions(**keys, indexes=[f"{index.url}/simple"])
        self.assertEqual("0.8.2", found["torchvision"])

    def test_a_failure_names_the_builds_that_were_ruled_out(self):
        self.link_builds("gather", "2.0", ["cpu"])
        said = self.lock(status=1, **self.keys("10.2", "gather"))
        self.assertIn("not for CUDA 10.2 were ruled out: gather!=2.0+cpu", said)

    def test_the_cpus_build_is_right_where_pytorch_does_not_get_the_gpu(self):
        self.offer(wheel("tensorflow", {}, "2.4.4"))
        for keys in (
            self.keys(None, "torch==1.7.1+cpu"),
            self.keys("11.0", "tensorflow", "torch==1.7.1+cpu"),
        ):
            self.assertEqual("1.7.1+cpu", self.versions(**keys)["torch"])

    def test_torchaudio_follows_pytorch_though_it_does_not_say_so(self):
        self.offer(wheel("torch", {}, "2.10.0"))
        self.offer(wheel("torchaudio", {}, "2.10.0"), wheel("torchaudio", {}, "2.11.0"))
        found = self.versions(**self.keys("12.8", "torch==2.10.0", "torchaudio"))
        self.assertEqual("2.10.0", found["torchaudio"])
        said = self.lock(status=1, **self.keys("12.8", "torch==2.10.0", "torchaudio==2.11.0"))
        self.assertIn("built for CUDA 13, and the recipe is for CUDA 12.8", said)


class OneName(BuildsCase):
    def link_all(self, with_hash):
        self.page = ""
        return {
            folder: self.link(
                folder, wheel("torch", {"build": folder}, "1.1.0", tag=TAG), with_hash
            )
            for folder in ("cpu", "cu90", "cu100")
        }

    def test_the_folder_chooses_and_the_build_finds_that_file_again(self):
        for with_hash in (False, True):
            wanted = self.link_all(with_hash)["cu90"]
            found = self.lock("--upgrade", **self.keys("9.0", "torch"))
            self.assertEqual(wanted.sha256, found["torch"]["sha256"])
            shutil.rmtree(self.store)
            self.build("--force")
            self.assertEqual("cu90", next(self.bundle.glob("lib/*/*/build")).read_text())

    def test_where_nothing_chooses_the_addresses_are_listed(self):
        self.link_all(False)
        for cuda in (None, "9.2"):
            said = self.lock(status=1, **self.keys(cuda, "torch"))
            self.assertSays(said, "/cpu/torch-1.1.0", "/cu100/torch-1.1.0", "torch @ URL")


class CudaSources(LockCase):
    def test_lock_says_when_only_the_site_has_an_nvcc(self):
        for name, version in (f"gxx_impl_{SUBDIR}", "11"), (f"sysroot_{SUBDIR}", "2.17"):
            self.offer(conda(name, {}, version))
        self.offer(*(conda(name, {}) for name in ("make", "ninja", "libxcrypt")))
        files = {"PKG-INFO": "Metadata-Version: 2.2\nName: gather\nVersion: 1.0\n", "gpu.cu": ""}
        files["pyproject.toml"] = '[build-system]\nrequires = []\n[tool.x]\ny = "Extension"\n'
        source = sdist("gather", files)
        (self.folder / source.file).write_bytes(source.data)
        file = {"name": "gather", "version": "1.0", "path": source.file, "as": "sdist"}
        keys = {"format": 2, "conda": ["python"], "cuda": "11.7", "files": [file]}
        self.lock(**keys)
        self.assertSays(self.said.stderr, "warning: gather has CUDA code", "--cuda-from DIR")
        self.lock(**keys, variables={"FORCE_CUDA": "0"})
        self.assertNotIn("CUDA code", self.said.stderr)


class OlderGlibc(LockCase):
    def test_a_pin_whose_wheel_no_longer_fits_moves_to_one_that_does(self):
        for version, glibc in ("1.0", "2014"), ("2.0", "_2_28"):
            self.offer(wheel("fast", {}, version, tag=f"cp36-cp36m-manylinux{glibc}_{MACHINE}"))
        self.offer(
            sdist("fast", {"PKG-INFO": "Metadata-Version: 2.2\nName: fast\nVersion: 2.0\n"}, "2.0")
        )
        keys = {"conda": ["python"], "pip": ["fast"]}
        self.assertEqual({"fast": "2.0"}, self.versions(glibc="2.28", **keys))
        self.assertEqual({"fast": "1.0"}, self.versions(glibc="2.17", **keys))
