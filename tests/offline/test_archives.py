"""Odd, damaged, hostile and oversized archives. test_install.py has the everyday ones."""

import bz2
import io
import json
import random
import resource
import struct
import tarfile
import zipfile

from support import packages
from support.case import BUILD, Case
from support.packages import Link, Package, tar_bytes, zip_bytes

SITE = "lib/python3.9/site-packages"
INFO = {"a-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\n", "a-1.0.dist-info/METADATA": "Name: a\n"}


def wheel_of(data):
    return Package("wheel", "a", "1.0", "a-1.0-py3-none-any.whl", data)


def tarball_of(data):
    return Package("url", "t", "1.0", "t.tar", data)


def member(name, **fields):
    info = tarfile.TarInfo(name)
    for key, value in fields.items():
        setattr(info, key, value)
    return info


def cap_memory():
    """The sanitizers reserve terabytes of addresses."""
    if "san" not in BUILD.name:
        resource.setrlimit(resource.RLIMIT_DATA, (400 << 20, 400 << 20))


class ArchiveCase(Case):
    def offer(self, package, **keys):
        self.recipe(packages.python_double(), package, **keys)


class Zips(ArchiveCase):
    def test_odd_but_valid_wheels_install(self):
        files = {**INFO, "a/": "", "a/é.py": "x = 1\n" * 50, "a/empty": ""}
        for name, data in {
            "from a pipe": packages.streamed_zip_bytes(files),
            "trailing bytes": zip_bytes(files) + b"\0junk" * 6000,
            "stored": zip_bytes(files, zipfile.ZIP_STORED),
            "bzip2": zip_bytes(files, zipfile.ZIP_BZIP2),
        }.items():
            with self.subTest(name):
                self.offer(wheel_of(data))
                self.build("--force", env={"LC_ALL": "C"})
                found = {
                    path.name: path.read_text() for path in (self.bundle / SITE / "a").iterdir()
                }
                self.assertEqual({"é.py": files["a/é.py"], "empty": ""}, found)

    def test_70000_members(self):
        files = {f"a/unwanted/{number}": "" for number in range(70_000)}
        self.offer(
            wheel_of(zip_bytes({**files, **INFO, "a/last.py": "last"}, zipfile.ZIP_STORED)),
            exclude=["*/unwanted/*"],
        )
        self.assertEqual(70_000, json.loads(self.build("--json").stdout)["left_out_files"])
        self.assertEqual("last", (self.bundle / SITE / "a/last.py").read_text())

    def test_any_execute_bit_counts(self):
        out = io.BytesIO(zip_bytes(INFO))
        modes = {
            "a/whole": 0o100755,
            "a/bare": 0o755,
            "a/plain": 0o644,
            "a/none": 0,
            "a-1.0.data/scripts/s": 0,
        }
        with zipfile.ZipFile(out, "a") as archive:
            for name, mode in modes.items():
                archive.writestr(name, "x")
                archive.getinfo(name).external_attr = mode << 16
        self.offer(wheel_of(out.getvalue()))
        self.build()
        paths = [*(self.bundle / SITE / "a").iterdir(), self.bundle / "bin/s"]
        self.assertEqual(
            {"whole", "bare", "s"}, {path.name for path in paths if path.stat().st_mode & 0o100}
        )

    def test_a_zip_that_two_programs_would_read_differently_is_refused(self):
        data = zip_bytes({"a/one.py": "content", **INFO}, zipfile.ZIP_STORED)
        for wrong, words in (
            (data.replace(b"a/one.py", b"a/two.py", 1), "disagrees with the list"),
            (data.replace(b"content", b"CONTENT"), "CRC is wrong"),
            (data[:-30], "cut short"),
            (
                zip_bytes({**INFO, "a/x": "1", "a/y": "2"}).replace(b"a/y", b"a/x"),
                "different content",
            ),
        ):
            self.offer(wheel_of(wrong))
            self.refuse(words)

    def test_no_name_in_a_wheel_leaves_the_bundle(self):
        for files, words in (
            ({"../../../../../escaped": ""}, "unsafe name"),
            ({f"{self.folder}/escaped": ""}, "unsafe name"),
            ({"..\\..\\..\\..\\..\\escaped": ""}, "unsafe name"),
            ({"a-1.0.data/data/../../../escaped": ""}, "unsafe name"),
            (
                {
                    "a.py": "",
                    "a-1.0.dist-info/entry_points.txt": "[console_scripts]\n../../../escaped = a:b",
                },
                "entry point",
            ),
            (
                {"a.py": "", "a-1.0.dist-info/entry_points.txt": "[console_scripts]\n.. = a:b"},
                "not a plain path",
            ),
        ):
            self.offer(wheel_of(zip_bytes({**INFO, **files})))
            self.refuse(words)
            self.assertEqual([], list(self.folder.rglob("escaped")))


class Bzip2(ArchiveCase):
    def assertUnpacks(self, content, data):
        self.recipe(tarball_of(data))
        for jobs in ("-j1", "-j4"):
            self.build("--force", jobs)
            self.assertTrue(content == (self.bundle / "a").read_bytes())

    def test_many_blocks_runs_and_streams(self):
        chance = random.Random(1)
        runs = b"".join(bytes([chance.randrange(3)]) * chance.randrange(300) for _ in range(5000))
        content = chance.randbytes(1_000_000) + runs + b"abc" * 700_000 + bytes(3_000_000)
        plain = tar_bytes({"a": content})
        self.assertUnpacks(content, bz2.compress(plain, 9))
        self.assertUnpacks(
            content, bz2.compress(plain[:5000]) + bz2.compress(b"") + bz2.compress(plain[5000:], 1)
        )

    def test_a_block_whose_own_bits_look_like_a_mark(self):
        """A block lists the bytes that it uses, in rows of 16 bits. Three rows spell the mark."""
        rows = {0xC0: 0x3141, 0xD0: 0x5926, 0xE0: 0x5359}
        used = [
            row + bit for row, mask in rows.items() for bit in range(16) if mask >> (15 - bit) & 1
        ]
        content = bytes(used) * 40_000
        data = bz2.compress(tar_bytes({"a": content}), 1)
        bits = bin(int.from_bytes(data, "big"))
        self.assertGreater(bits.count(f"{0x314159265359:048b}"), len(content) // 100_000 + 3)
        self.assertUnpacks(content, data)

    def test_damage_anywhere_is_noticed(self):
        data = bz2.compress(tar_bytes({"a": random.Random(1).randbytes(250_000)}), 1)
        for place in (12, 20, 5000, 150_000, len(data) - 100):
            for wrong in (
                data[:place],
                data[:place] + bytes([data[place] ^ 4]) + data[place + 1 :],
            ):
                self.recipe(tarball_of(wrong))
                self.refuse("bzip2 data is damaged")


class Tars(ArchiveCase):
    def test_setuid_is_refused_unless_the_file_is_left_out(self):
        for mode in (0o4755, 0o2755):
            self.recipe(tarball_of(member("tool", mode=mode).tobuf() + bytes(1024)))
            self.refuse("'tool' is setuid or setgid", '"exclude"')
        self.recipe(tarball_of(member("tool", mode=0o4755).tobuf() + bytes(1024)), exclude=["tool"])
        self.build()

    def test_names_beyond_ascii_in_the_c_locale(self):
        self.recipe(packages.conda("a", {"share/é ü/日本": "x", "share/ß": Link("é ü/日本")}))
        self.build(env={"LC_ALL": "C"})
        self.assertEqual("x", (self.bundle / "share/ß").read_text())
        self.tfbundle("verify", self.bundle, env={"LC_ALL": "C"})


class Limits(ArchiveCase):
    def test_archives(self):
        small = zip_bytes({"a": ""})
        central = small[small.index(b"PK\1\2") : small.index(b"PK\5\6")]

        def listing(entries):
            return small[:31] + entries + struct.pack("<4s8xIIH", b"PK\5\6", len(entries), 31, 0)

        folders = member("d", type=tarfile.DIRTYPE).tobuf() * 1000
        for data, words in (
            (listing(central * 250_001), "250000 members"),
            (listing((central[:24] + b"\0\0\0\xf0" + central[28:]) * 9), "limit of 32"),
            (member("a", size=33 << 30).tobuf(tarfile.GNU_FORMAT) + bytes(1024), "limit of 32"),
            (bz2.compress(folders) * 251, "250000 members"),
            (tar_bytes({"a/" * 600 + "a": ""}), "1024 bytes"),
        ):
            self.recipe(tarball_of(data))
            self.refuse(words, preexec_fn=cap_memory)
        self.recipe(
            packages.conda(
                "a", {"info/has_prefix": "", "info/paths.json": "[" + "1," * 5_000_000 + "1]"}
            )
        )
        self.refuse("1000000 values", preexec_fn=cap_memory)

    def test_recipes(self):
        for text, words in (
            (" " * (2 << 20) + "{}", "larger than the limit"),
            ("[" * 500_000, "64 levels"),
            ('{"format": 1, "extends": "lab.json"}', "extends"),
        ):
            (self.folder / "lab.json").write_text(text)
            self.refuse(words, preexec_fn=cap_memory)

    def test_an_index_page_of_small_values(self):
        self.offer(wheel_of(zip_bytes(INFO)))
        self.server.faults["a"] = [
            lambda h: h.answer(200, b'{"files": [' + b"1," * 15_000_000 + b"1]}")
        ]
        self.refuse("does not list this file", arguments=["-j2"], preexec_fn=cap_memory)
