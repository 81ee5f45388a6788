"""Planning, downloading and the store."""

import hashlib
import os
import pty
import random
import subprocess
import threading
import time

from support import packages
from support.case import TFBUNDLE, Case, manifest_of, needs, needs_mounts, run
from support.machine import SUBDIR
from support.server import Server, certificate

BIG = packages.conda("big", {"share/big": random.Random(1).randbytes(300_000)})
WHEEL = packages.wheel("Some.Thing", {"thing.py": "x = 1\n"}, "1.0+local")


def cut_after(count, data=BIG.data):
    return lambda handler: handler.answer(200, data[:count], length=len(data))


class Downloads(Case):
    def stored(self):
        return sorted(path.name for path in self.store.glob("downloads/*"))

    def ranges(self):
        return [headers.get("Range") for _, headers in self.server.requests]

    def test_a_second_build_uses_the_store_and_no_network(self):
        python = packages.python_double()
        self.recipe(python, BIG, WHEEL)
        self.assertSays(self.build().stderr, "in 3 of 3 files", self.store, "Write:", self.bundle)
        self.assertEqual(sorted(package.sha256 for package in (python, BIG, WHEEL)), self.stored())
        self.server.requests.clear()
        self.assertIn("0 B in 0 of 3 files", self.build("--force").stderr)
        self.assertEqual([], self.server.requests)

    def test_a_json_index_works_too(self):
        self.server.json_index = True
        self.recipe(packages.python_double(), WHEEL)
        self.build()
        self.assertIn(WHEEL.sha256, self.stored())

    def test_fetch_then_an_offline_build_gives_the_same_bundle(self):
        self.recipe(packages.python_double(), BIG, WHEEL, packages.tarball("t", {"share/t": "t"}))
        self.tfbundle("fetch", "lab.json", "-o", "carried")
        self.assertEqual(
            sorted(os.listdir(self.files)), sorted(os.listdir(self.folder / "carried"))
        )
        self.server.requests.clear()
        self.build("--offline", "--from", "carried", "--cache", "empty")
        self.assertEqual([], self.server.requests)
        offline = manifest_of(self.bundle)
        self.build("--force")
        self.assertEqual(offline, manifest_of(self.bundle))
        self.tfbundle("fetch", "lab.json", "-o", "from-store", "--offline")
        self.assertEqual(BIG.data, (self.folder / "from-store" / BIG.file).read_bytes())

    def test_files_come_several_at_once(self):
        meeting = threading.Barrier(3, timeout=20)
        three = [packages.conda(name, {f"share/{name}": name}) for name in "abc"]
        self.recipe(*three)
        for package in three:
            self.server.faults[package.file] = [
                lambda h, p=package: (meeting.wait(), h.answer(200, p.data))
            ]
        self.build()
        self.assertFalse(meeting.broken)

    def test_a_wrong_byte_fails_with_both_hashes_and_stores_nothing(self):
        self.recipe(BIG)
        wrong = BIG.data[:1000] + bytes([BIG.data[1000] ^ 1]) + BIG.data[1001:]
        (self.files / BIG.file).write_bytes(wrong)
        hashes = BIG.sha256, hashlib.sha256(wrong).hexdigest()
        self.refuse(BIG.file, *hashes)
        self.refuse(BIG.file, *hashes, arguments=["--from", self.files])
        self.assertEqual([], self.stored())

    def test_a_damaged_store_is_not_used(self):
        self.recipe(BIG)
        self.build()
        (self.store / "downloads" / BIG.sha256).write_bytes(b"x" * len(BIG.data))
        self.assertIn("damaged", self.build("--force").stderr)
        self.assertEqual(BIG.data, (self.store / "downloads" / BIG.sha256).read_bytes())

    def test_a_cut_transfer_resumes(self):
        self.recipe(BIG)
        self.server.faults[BIG.file] = [cut_after(100_000)]
        self.build()
        self.assertEqual([None, "bytes=100000-"], self.ranges())

    def test_a_server_that_ignores_the_range_starts_over(self):
        self.recipe(BIG)
        self.server.faults[BIG.file] = [cut_after(100_000), cut_after(len(BIG.data))]
        self.build()
        self.assertEqual([BIG.sha256], self.stored())

    def test_the_next_run_resumes_and_survives_a_bad_partial_file(self):
        self.recipe(BIG)
        self.server.faults[BIG.file] = [cut_after(5000, b"x" * 9000), lambda h: h.answer(404)]
        self.refuse("HTTP 404")
        self.assertEqual([BIG.sha256 + ".part"], self.stored())
        self.server.requests.clear()
        self.build()
        self.assertEqual(["bytes=5000-", None], self.ranges())
        self.assertEqual([BIG.sha256], self.stored())

    def test_busy_servers_are_retried_but_not_for_ever(self):
        self.recipe(BIG)
        self.server.faults[BIG.file] = [lambda h: h.answer(503)] * 6 + [
            lambda h: h.answer(429, Retry_After="1")
        ]
        self.refuse("HTTP 503")
        self.assertEqual(5, len(self.server.requests))
        self.assertIn("HTTP 429; trying again in 1 s", self.build().stderr)

    def test_every_missing_file_is_described(self):
        tarball = packages.tarball("t", {"t": "t"})
        self.recipe(packages.python_double(), BIG, WHEEL, tarball)
        for package in (BIG, WHEEL, tarball):
            (self.files / package.file).unlink()
        words = [
            word for package in (BIG, WHEEL, tarball) for word in (package.file, package.sha256)
        ]
        addresses = [
            f"{self.server.url}/{path}"
            for path in (f"conda-forge/{SUBDIR}/big", "simple/some-thing/", "files/t.tar")
        ]
        self.refuse("3 files cannot be had", *words, *addresses, "--from DIR")

    def test_a_login_page_is_recognised(self):
        self.recipe(BIG)
        self.server.faults[BIG.file] = [
            lambda h: h.answer(200, b"<html>", Content_Type="text/html")
        ]
        self.refuse("login form")

    def test_a_password_is_sent_but_never_shown(self):
        self.recipe(packages.python_double(), WHEEL)
        self.server.faults[WHEEL.file] = [lambda h: h.answer(403)]
        url = self.env["TFBUNDLE_PYPI_URL"].replace("://", "://user:secret@")
        self.assertNotIn("secret", self.refuse("HTTP 403", env={"TFBUNDLE_PYPI_URL": url}))
        sent = [
            headers["Authorization"] for path, headers in self.server.requests if WHEEL.file in path
        ]
        self.assertEqual(["Basic dXNlcjpzZWNyZXQ="], sent)

    def test_a_proxy_is_used(self):
        self.recipe(BIG)
        proxy = Server(self.files)
        self.addCleanup(proxy.stop)
        self.build(env={"http_proxy": proxy.url})
        self.assertEqual((1, 0), (len(proxy.requests), len(self.server.requests)))

    @needs("openssl")
    def test_a_sites_own_certificate_authority(self):
        self.recipe(BIG)
        public, both = certificate(self.folder)
        secure = Server(self.files, both)
        self.addCleanup(secure.stop)
        self.refuse("certificate", "TFBUNDLE_CA_FILE", env=secure.variables())
        self.build(env={**secure.variables(), "TFBUNDLE_CA_FILE": public})
        self.assertEqual([BIG.sha256], self.stored())

    def test_a_terminal_gets_bars_with_bytes_rate_and_time_left(self):
        def slowly(handler):
            handler.answer(200, length=len(BIG.data))
            for start in range(0, len(BIG.data), 60_000):
                handler.wfile.write(BIG.data[start : start + 60_000])
                time.sleep(0.15)

        self.recipe(BIG)
        self.server.faults[BIG.file] = [slowly]
        master, terminal = pty.openpty()
        self.addCleanup(os.close, master)
        self.addCleanup(os.close, terminal)
        command = [TFBUNDLE, "fetch", self.folder / "lab.json", "-o", self.bundle]
        subprocess.run(command, env=self.env, stdout=terminal, stderr=terminal, check=True)
        shown = os.read(master, 65536).decode()
        self.assertRegex(
            shown, r"big-1\.0.*\[=+ +\] \d+ KiB of \d+ KiB, [\d.]+ .iB/s, \d+:\d\d left"
        )


class Plan(Case):
    def test_nvidias_notice_comes_before_any_download(self):
        self.recipe(packages.conda("cudatoolkit", {"share/a": "a"}))
        log = self.build().stderr
        self.assertLess(log.index("NVIDIA's licences"), log.index("cudatoolkit-1.0"))
        self.recipe(BIG)
        self.assertNotIn("NVIDIA", self.build("--force").stderr)

    @needs_mounts
    def test_a_small_volume_is_refused_before_any_download(self):
        self.recipe(BIG)
        small = self.folder / "small"
        small.mkdir()
        mount = [
            "unshare",
            "-rm",
            "sh",
            "-c",
            'mount -t tmpfs -o size=200k none small && exec "$@"',
            "sh",
        ]
        for what, place in {"downloads": "--cache", "bundle": "-o"}.items():
            command = [*mount, TFBUNDLE, "build", "lab.json", place, small / "x"]
            result = run(*command, env=self.env, cwd=self.folder, status=1)
            self.assertSays(
                result.stderr, f"not enough space for the {what}", small, "--cache DIR", "-o DIR"
            )
        self.assertEqual([], self.server.requests)
