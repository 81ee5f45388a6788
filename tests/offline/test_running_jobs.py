"""`current` names a whole version, versions never change, and running jobs keep their files."""

import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import packages
from support.case import needs, run
from support.packages import Program
from support.shipping import id_of, tree_of
from support.users import FIRST, SECOND, as_root, end_job, group_folder, start_job, tfbundle_as

from offline.test_ship import ShipCase

NAP = {"bin/nap": Program(Path(shutil.which("sleep")).read_bytes())}


class VersionsCase(ShipCase):
    def prune(self, days=0, user=None, status=0):
        command = ["ship", "--prune", self.versions_folder, "--json"]
        if days is not None:
            command += ["--older-than", days]
        self.said = tfbundle_as(self, user, *command, status=status)
        return json.loads(self.said.stdout)["removed"]

    def ways_to_use(self, bundle):
        self.tfbundle("overlay", bundle, "own")
        return [
            [bundle / "libexec/nap", 600],
            [bundle / "bin/tfbundle-run", "env", "-i", "sleep", 600],
            [self.folder / "own/bin/tfbundle-run", "env", "-i", "sleep", 600],
        ]

    def point(self, target, name="current"):
        (self.versions_folder / name).unlink(missing_ok=True)
        (self.versions_folder / name).symlink_to(target)


class Current(VersionsCase):
    def test_a_link_that_was_made_by_hand_counts_however_it_is_spelt(self):
        first, second = self.ship_all("12")
        self.point(first, "paper")
        for target in (
            f"{first}/",
            f"./{first}",
            self.versions_folder / first,
            f"../lab/{first}",
            "paper",
        ):
            self.point(target)
            self.assertEqual(
                first,
                json.loads(self.ship("--list", self.versions_folder, "--json").stdout)["current"],
            )
            self.assertEqual([second], self.prune())
            self.assertEqual(
                first, json.loads(self.ship("v2", self.dest, "--json").stdout)["replaced"]
            )
        self.assertEqual([], self.prune())
        self.assertIn("'paper'", self.said.stderr)

    def test_nothing_is_pruned_while_current_is_not_whole(self):
        first, second = self.ship_all("12")
        (self.versions_folder / second / "share/word").unlink()
        for target in (second, "0" * 12, self.folder / "v1"):
            self.point(target)
            self.assertEqual([], self.prune(status=1))
            self.assertIn("--rollback", self.said.stderr)
        self.assertIn("move it away", self.ship("v1", self.dest, status=1).stderr)
        self.ship("--rollback", self.versions_folder, "--to", first)
        self.assertEqual([second], self.prune())

    def test_rollback_refuses_a_damaged_version(self):
        first, second = self.ship_all("12")
        (self.versions_folder / first / "share/word").unlink()
        self.assertIn(
            "verify --repair", self.ship("--rollback", self.versions_folder, status=1).stderr
        )
        self.assertEqual(second, self.current())

    def test_no_command_writes_into_a_version(self):
        self.ship_all("1")
        self.version("2")
        current, before = self.versions_folder / "current", tree_of(self.dest)
        build = ["build", "lab.json", "--no-bytecode", "--force", "-o"]
        for command in (
            [*build, current],
            [*build, current.resolve()],
            [*build, current / "inner"],
            [*build, "new", "--cache", current / "store"],
            ["fetch", "lab.json", "-o", current],
            ["ship", "v2", current / "share"],
            ["overlay", "v2", current / "own"],
            ["export", "v2", "-o", current / "a.tar"],
            ["emit", "sbatch", "v2", "-o", current / "bin/activate", "--force"],
            ["new", current / "mine", "--tensorflow"],
            ["lock", current / "share/tfbundle/recipe.json", "--upgrade"],
            ["manual", current],
        ):
            with self.subTest(command=command):
                self.assertIn("never changes", self.tfbundle(*command, status=1).stderr)
        self.assertEqual(before, tree_of(self.dest))

    def test_it_never_dangles_among_ships_rollbacks_and_prunes(self):
        ids = self.ship_all("12")
        commands = [
            ["v1", self.dest],
            ["v2", self.dest],
            ["--prune", self.versions_folder, "--older-than", 0],
            ["--rollback", self.versions_folder, "--to", ids[0]],
        ]
        with ThreadPoolExecutor(len(commands)) as pool:
            work = [
                pool.submit(
                    lambda words: [self.ship(*words, status=None) for _ in range(15)], words
                )
                for words in commands
            ]
            while not all(future.done() for future in work):
                link = (self.versions_folder / "current").lstat()
                name = self.current()
                is_whole = (self.versions_folder / name / "share/word").exists()
                # The link may have been switched, and its version pruned, between those two looks.
                self.assertTrue(is_whole or link != (self.versions_folder / "current").lstat())
                time.sleep(0.001)
        self.assertEqual(
            [""] * 30,
            [
                result.stderr * result.returncode
                for future in work[:2]
                for result in future.result()
            ],
        )
        self.tfbundle("verify", self.versions_folder / "current")
        self.assertTrue((self.dest / "modulefiles/lab" / self.current()).exists())


class Age(VersionsCase):
    def let_days_pass(self, days):
        for path in self.versions_folder.iterdir():
            then = path.lstat().st_mtime_ns - days * 86400 * 10**9
            os.utime(path, ns=(then, then), follow_symlinks=False)

    def test_plain_prune_spares_45_days(self):
        first, _ = self.ship_all("12")
        self.let_days_pass(44)
        self.assertEqual([], self.prune(days=None))
        self.assertSays(self.said.stderr, first, "45 days", "--older-than")
        self.let_days_pass(2)
        self.assertEqual([first], self.prune(days=None))

    def test_it_counts_from_when_a_version_was_replaced(self):
        first, second = self.ship_all("12")
        self.let_days_pass(30)
        self.ship_all("3")
        self.assertEqual([first], self.prune(days=7))
        self.assertSays(self.said.stderr, second, "7 days")
        self.let_days_pass(8)
        self.assertEqual([second], self.prune(days=7))

    def test_a_rollback_and_a_switch_by_hand_count_too(self):
        first, second, third = self.ship_all("123")
        self.let_days_pass(30)
        self.point(first)
        self.point(third)
        self.assertEqual([], self.prune(days=7))
        self.let_days_pass(30)
        self.ship("--rollback", self.versions_folder, "--to", second)
        self.assertEqual([first], self.prune(days=7))


class InUse(VersionsCase):
    def check_prune(self, pruner, owner, more_ways=()):
        old = id_of(self.version("1", NAP))
        self.version("2", NAP)
        current = self.versions_folder / "current"
        tfbundle_as(self, pruner, "ship", "v1", self.dest)
        for command in [*self.ways_to_use(current), *more_ways]:
            with self.subTest(command=command):
                tfbundle_as(self, pruner, "ship", "v1", self.dest)
                job = start_job(self, *command, user=owner, cwd=self.folder)
                tfbundle_as(self, pruner, "ship", "v2", self.dest)
                self.assertEqual([], self.prune(user=pruner))
                end_job(job)
                start_job(self, current / "bin/tfbundle-run", "sleep", 600, user=owner)
                self.assertEqual([old], self.prune(user=pruner))

    def test_prune_spares_ones_own_jobs(self):
        scripts = (
            '. "$0/bin/activate"; exec sleep 600',
            'cd "$0/share"; exec sleep 600',
            'exec sleep 600 <"$0/share/word"',
        )
        self.check_prune(
            None,
            None,
            [["bash", "-c", script, self.versions_folder / "current"] for script in scripts],
        )

    @as_root
    def test_prune_spares_another_users_jobs(self):
        group_folder(self.dest)
        self.check_prune(FIRST, SECOND, [["project/lab/current/libexec/nap", 600]])

    def test_nested_starts_hold_one_descriptor(self):
        start = [self.version() / "bin/tfbundle-run"]
        once, thrice = (run(*start * count, "ls", "/proc/self/fd").stdout for count in (1, 3))
        self.assertEqual(once, thrice)


class LostBundle(VersionsCase):
    @needs("zsh", "fish", "tcsh", "dash")
    def test_an_overlay_fails_with_the_remedy_and_never_runs_the_hosts_python(self):
        self.recipe(packages.python_double())
        self.build()
        self.tfbundle("overlay", self.bundle, "own")
        own = self.folder / "own"
        for name in ("python", "python3"):
            (self.files / name).write_text("#!/bin/sh\necho host\n")
            (self.files / name).chmod(0o755)
        moved = self.bundle.rename(self.folder / "moved")
        commands = [[own / "bin/python"], [own / "bin/tfbundle-run", "python"]]
        commands += [
            ["sh", "-c", f"PATH={own}/bin:$PATH; {name}"] for name in ("python", "python3")
        ]
        shells = {"bash": "", "dash": "", "zsh": "", "fish": ".fish", "tcsh": ".csh"}
        for shell, ending in shells.items():
            source = f"{'source' if ending else '.'} {own}/bin/activate{ending}"
            commands += [[shell, "-c", source], [shell, "-c", f"{source}; python"]]
        for command in commands:
            with self.subTest(command=command):
                result = run(
                    *command,
                    env={"PATH": f"{self.files}:/usr/bin:/bin", "HOME": self.folder},
                    status=None,
                )
                self.assertEqual((True, ""), (result.returncode > 0, result.stdout))
                self.assertSays(result.stderr, self.bundle, "tfbundle overlay BUNDLE")
        for words in (["check"], ["emit", "sbatch"]):
            self.assertIn("tfbundle overlay BUNDLE", self.tfbundle(*words, own, status=1).stderr)
        self.assertNotIn("warning", self.tfbundle("overlay", moved, own).stderr)
        self.assertIn("argument=-V", run(own / "bin/python3", "-V").stdout)
