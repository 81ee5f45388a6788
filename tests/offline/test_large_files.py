"""What makes large files fast changes no byte and weakens no check."""

import functools
import hashlib
import json
import os
import random
import select
import threading
import time
import zipfile
from pathlib import Path

from support import packages
from support.case import Case, manifest_of


class Hashing(Case):
    def test_each_file_gets_its_own_hash_and_any_damage_is_seen(self):
        randbytes = random.Random(1).randbytes
        # A file that starts like a library is hashed at the end, and not as it is written.
        files = {
            f"share/{size}": (b"\x7fELF\0" + randbytes(size))[:size]
            for size in [*range(20), 65536, 65537, 900_000]
        }
        self.recipe(packages.conda("sizes", files, form=".conda"))
        for jobs in ("1", "3"):
            self.build("--force", "-j", jobs)
            found = {file["path"]: file.get("sha256") for file in manifest_of(self.bundle)["files"]}
            for path, content in files.items():
                self.assertEqual(hashlib.sha256(content).hexdigest(), found[path], path)
        self.tfbundle("ship", self.bundle, "sound")

        damaged = sorted(path for path in files if files[path])[::3]
        for path in damaged:
            (self.bundle / path).write_bytes(files[path][:-1] + bytes([files[path][-1] ^ 1]))
        result = self.tfbundle("verify", self.bundle, "--json", status=1)
        self.assertEqual(damaged, json.loads(result.stdout)["changed"])
        self.assertSays(self.tfbundle("ship", self.bundle, "not", status=1).stderr, "share/")
        self.assertEqual([], list(self.folder.glob("not/lab/*")))

    def test_files_that_go_past_the_page_cache_keep_every_byte(self):
        block = b"\x7fELF\0" + random.Random(3).randbytes(13 << 20)
        files = {
            f"share/{start}-{size}": block[start : start + size]
            for start in (0, 1)
            for size in (8 << 20, (8 << 20) + 1, 10 << 20, (12 << 20) + 4096, (12 << 20) + 77)
        }
        self.recipe(packages.tarball("sizes", files, compression=""))
        self.build()
        found = {file["path"]: file for file in manifest_of(self.bundle)["files"]}
        for path, content in files.items():
            self.assertTrue((self.bundle / path).read_bytes() == content, path)
            self.assertEqual(hashlib.sha256(content).hexdigest(), found[path]["sha256"], path)
            self.assertEqual(len(content), found[path]["size"], path)

    def test_a_kept_file_that_is_not_cached_is_checked_to_its_last_byte(self):
        content = random.Random(4).randbytes((20 << 20) + 77)
        self.recipe(packages.tarball("kept", {"share/large": content}, compression=""))
        self.build("--link")
        for place in (None, 11 << 20, len(content) - 1):
            kept = self.bundle / "share/large"
            kept.chmod(0o644)
            with kept.open("r+b") as file:
                if place:
                    os.pwrite(file.fileno(), bytes([content[place] ^ 1]), place)
                os.fsync(file.fileno())
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            kept.chmod(0o444)
            said = self.build("--link", "--force").stderr
            self.assertEqual(bool(place), "edited or purged" in said, said)
            self.assertTrue(kept.read_bytes() == content, place)


class LargeMembers(Case):
    CONTENT = random.Random(2).randbytes(1 << 20) * 9 + b"end"

    def test_every_format_gives_the_same_bytes_on_any_number_of_threads(self):
        python, site = packages.python_double(), "lib/python3.9/site-packages"
        for package, path in (
            (packages.wheel("w", {"large": self.CONTENT, "next": "n"}), f"{site}/large"),
            (
                packages.conda(
                    "c", {"share/large": self.CONTENT, "share/next": "n"}, form=".conda"
                ),
                "share/large",
            ),
            (
                packages.tarball("t", {"share/large": self.CONTENT, "share/next": "n"}),
                "share/large",
            ),
        ):
            self.recipe(python, package)
            for jobs in ("1", "4"):
                self.build("--force", "-j", jobs)
                self.assertTrue((self.bundle / path).read_bytes() == self.CONTENT)
                self.assertEqual("n", (self.bundle / path).with_name("next").read_text())

    def test_a_wrong_crc_is_still_noticed(self):
        wheel = packages.wheel("w", {})
        wheel.data = packages.zip_bytes({"large": self.CONTENT}, zipfile.ZIP_STORED)
        wheel.data = wheel.data.replace(self.CONTENT[-20:], self.CONTENT[-20:-1] + b"!")
        self.recipe(packages.python_double(), wheel)
        self.refuse("size or CRC is wrong", arguments=["-j", "4"])


@functools.cache
def large(name, mib):
    return packages.tarball(name, {f"share/{name}": bytes(mib << 20)}, compression="")


class Turns(Case):
    def test_on_a_full_link_the_second_file_hangs_up_and_later_resumes(self):
        first, second = large("first", 34), large("second", 33)
        hung_up = threading.Event()

        def lead(handler):
            handler.answer(200, first.data[: 8 << 20], length=len(first.data))
            hung_up.wait(30)
            handler.wfile.write(first.data[8 << 20 :])

        def add_nothing(handler):
            handler.answer(200, length=len(second.data))
            time.sleep(1)
            for sent in range(1000):
                handler.wfile.write(second.data[sent : sent + 1])
                if select.select([handler.connection], [], [], 0.03)[0]:
                    return hung_up.set()

        self.recipe(second, first)
        self.server.faults.update({first.file: [lead], second.file: [add_nothing]})
        self.assertNotIn("trying again", self.build().stderr)
        self.assertTrue(hung_up.is_set())
        asked = [(Path(path).name, "Range" in headers) for path, headers in self.server.requests]
        self.assertEqual([(first.file, False), (second.file, False), (second.file, True)], asked)
        self.assertEqual(33 << 20, (self.bundle / "share/second").stat().st_size)
