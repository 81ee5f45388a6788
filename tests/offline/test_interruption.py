"""Kills, Ctrl-C and commands that run side by side."""

import json
import os
import random
import shutil
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from support import faults, packages
from support.case import SANITIZERS, TFBUNDLE
from support.shipping import ShippingCase, tree_of

KILLS = 200


class InterruptionCase(ShippingCase):
    def start(self, *arguments):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        command = [str(word) for word in (TFBUNDLE, *arguments)]
        return subprocess.Popen(command, env={**self.env, **SANITIZERS}, cwd=self.folder, **quiet)

    def hold(self, package, sent_bytes):
        """Makes the server pause in this file. Returns two events: arrived, and released."""
        arrived, released = threading.Event(), threading.Event()
        self.addCleanup(released.set)

        def answer(handler):
            handler.answer(200, package.data[:sent_bytes], length=len(package.data))
            arrived.set()
            released.wait()
            handler.wfile.write(package.data[sent_bytes:])

        self.server.faults[package.file] = [answer]
        return arrived, released

    def wait_for(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)


class Kills(InterruptionCase):
    def test_after_a_kill_at_any_moment_the_same_command_succeeds(self):
        old, new = self.version("1"), self.version("2")
        work = self.folder / "work"
        self.tfbundle("export", new, "-o", "new.sqfs")
        self.tfbundle("export", old, "-o", "before/a.sqfs")
        self.tfbundle("ship", old, "before")
        shutil.copytree(old, self.folder / "before/it", symlinks=True)
        build = [
            "build",
            "lab.json",
            "-o",
            "work/it",
            "--cache",
            "work/store",
            "--force",
            "--no-bytecode",
        ]
        trees, images = (
            [tree_of(old), tree_of(new)],
            [(self.folder / name).read_bytes() for name in ("before/a.sqfs", "new.sqfs")],
        )
        commands = [
            (build, lambda: trees.index(tree_of(work / "it"))),
            ([*build, "--link"], lambda: trees.index(tree_of(work / "it"))),
            (["ship", new, work], lambda: trees.index(tree_of((work / "lab/current").resolve()))),
            (
                ["export", new, "-o", "work/a.sqfs"],
                lambda: images.index((work / "a.sqfs").read_bytes()),
            ),
        ]
        chance, kills, spans = random.Random(7), 0, {}
        while kills < KILLS:
            index = kills % len(commands)
            command, state = commands[index]
            shutil.rmtree(work, ignore_errors=True)
            shutil.copytree(self.folder / "before", work, symlinks=True)
            with self.start(*command) as process:
                time.sleep(chance.uniform(0.1, 1) * spans.get(index, 0))
                process.kill()
            kills += process.returncode == -signal.SIGKILL
            self.assertIn(state(), (0, 1))
            started = time.monotonic()
            self.tfbundle(*command)
            spans[index] = time.monotonic() - started
            self.assertEqual(1, state())
            self.assertEqual([], faults.hidden_in(work) + list(work.rglob("*.part*")))


class Together(InterruptionCase):
    def setUp(self):
        super().setUp()
        self.big = packages.conda("big", {"share/big": random.Random(1).randbytes(2_000_000)})
        self.small = packages.conda("small", {"share/small": "small"})
        self.recipe(self.big, self.small)

    def test_ctrl_c_needs_no_word_from_the_server_and_keeps_the_partial_download(self):
        self.hold(self.big, 100_000)
        with self.start("build", "lab.json", "-o", self.bundle) as process:
            self.wait_for(
                lambda: any(
                    p.stat().st_size == 100_000
                    for p in self.store.glob(f"*/{self.big.sha256}.part*")
                )
            )
            process.send_signal(signal.SIGINT)
            self.assertEqual(-signal.SIGINT, process.wait(30))
        self.wait_for(lambda: not faults.hidden_in(self.folder))
        self.build()
        ranges = [headers["Range"] for path, headers in self.server.requests if "big" in path]
        self.assertEqual("bytes=100000-", ranges[-1])

    def test_eight_builds_share_one_store(self):
        def build(number):
            self.tfbundle(
                "build",
                "lab.json",
                "-o",
                f"b{number}",
                *["--link"] * (number % 2),
                env=faults.lacking("flock"),
            )
            return tree_of(self.folder / f"b{number}")

        with ThreadPoolExecutor(8) as pool:
            trees = list(pool.map(build, range(8)))
        self.assertEqual([build(9)] * 8, trees)
        self.assertEqual(
            {self.big.sha256, self.small.sha256}, set(os.listdir(self.store / "downloads"))
        )
        self.assertEqual([], faults.hidden_in(self.folder))

    def test_prune_spares_what_a_running_build_uses(self):
        unused = self.store / "downloads" / ("0" * 64)
        arrived, released = self.hold(self.big, 100_000)
        with self.start("build", "lab.json", "-o", self.bundle, "--link") as process:
            self.assertTrue(arrived.wait(60))
            self.wait_for(
                lambda: (
                    list(self.store.glob(f"trees/{self.small.sha256}-*"))
                    and list(self.store.glob("*/*.part*"))
                )
            )
            unused.write_text("unused")
            self.assertEqual(
                1, json.loads(self.tfbundle("cache", "info", "--json").stdout)["running"]
            )
            found = json.loads(self.tfbundle("cache", "prune", "--json").stdout)
            released.set()
        self.assertEqual((0, 6, 3), (process.returncode, found["size"], found["spared"]))
        self.assertFalse(unused.exists())

    def test_builds_and_prunes_in_any_order(self):
        def work(number):
            for _ in range(8):
                self.tfbundle(
                    *(
                        ["cache", "prune"]
                        if number < 2
                        else ["build", "lab.json", "-o", f"b{number}", "--link", "--force"]
                    )
                )

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(work, range(4)))
        self.tfbundle("verify", "b2")
