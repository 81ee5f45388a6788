import itertools
import json
import os
import shutil
import signal
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor

from support import faults
from support.case import TFBUNDLE, needs, needs_mounts, run
from support.packages import Program
from support.shipping import ShippingCase, id_of, tree_of
from support.users import GROUP, as_root, tfbundle_as

PRUNE = ("--prune", "--older-than", 0)


class ShipCase(ShippingCase):
    def setUp(self):
        super().setUp()
        self.dest = self.folder / "project"
        self.versions_folder = self.dest / "lab"

    def ship(self, *arguments, **options):
        return self.tfbundle("ship", *arguments, **options)

    def current(self):
        return os.readlink(self.versions_folder / "current")

    def versions(self):
        listed = json.loads(self.ship("--list", self.versions_folder, "--json").stdout)
        return [version["id"] for version in listed["versions"]]

    def ship_all(self, words):
        bundles = [self.version(word) for word in words]
        for bundle in bundles:
            self.ship(bundle, self.dest)
        return [id_of(bundle) for bundle in bundles]


class Ship(ShipCase):
    def test_the_copy_is_whole_read_only_and_stands_alone(self):
        bundle = self.version()
        name, wanted = id_of(bundle), tree_of(bundle)
        result = self.ship(bundle, self.dest, umask=0o077)
        inodes = len(list((self.versions_folder / name).rglob("*"))) + 1
        self.assertSays(result.stderr, "KiB and", f" {inodes} inodes")
        self.assertEqual(name, self.current())
        self.assertEqual(wanted, tree_of(self.versions_folder / name))
        self.assertTrue((self.dest / "modulefiles/lab" / name).read_text().startswith("#%Module"))
        modes = {
            stat.S_IMODE(path.stat().st_mode) for path in (self.versions_folder / name).rglob("*")
        }
        self.assertEqual({0o444, 0o555, 0o755}, modes)
        self.assertEqual(1, (self.versions_folder / name / "share/large").stat().st_nlink)
        shutil.rmtree(bundle)
        shutil.rmtree(self.store)
        self.tfbundle("verify", self.versions_folder / "current")

    def test_unchanged_files_are_shared_unless_the_old_one_is_damaged(self):
        (first,) = self.ship_all("1")
        old = self.versions_folder / first / "share"
        (old / "seven").chmod(0o644)
        (old / "seven").write_text("7654321")
        (old / "seven").chmod(0o444)
        found = json.loads(self.ship(self.version("2"), self.dest, "--json").stdout)
        self.assertEqual(first, found["replaced"])
        self.assertGreater(found["shared_size"], 600_000)
        new = self.versions_folder / "current/share"
        self.assertTrue((new / "large").samefile(old / "large"))
        self.assertEqual(
            ("1234567", "2"), ((new / "seven").read_text(), (new / "word").read_text())
        )
        self.assertSays(
            self.ship("v1", self.dest, status=1).stderr, "share/seven", "verify --repair"
        )
        self.assertEqual(found["id"], self.current())

    def test_it_is_right_without_locks_links_or_renames_between_folders(self):
        self.ship_all("1")
        for word, link in (("2", "link"), ("3", "real-link")):
            bundle = self.version(word)
            env = faults.lacking("flock", link, "cross-rename", "exchange", "copy-range")
            found = json.loads(self.ship(bundle, self.dest, "--json", env=env).stdout)
            self.assertEqual(0, found["shared_files"])
            self.assertEqual(tree_of(bundle), tree_of(self.versions_folder / self.current()))

    def test_a_damaged_bundle_and_a_bad_copy_are_told_apart(self):
        bundle = self.version()
        env = faults.lacking("honesty", "copy-range")
        self.assertSays(
            self.ship(bundle, self.dest, env=env, status=1).stderr, "reads back differently"
        )
        (bundle / "share/seven").write_text("7654321")
        self.assertSays(
            self.ship(bundle, self.dest, status=1).stderr, "share/seven", "verify --repair"
        )
        self.assertEqual([], os.listdir(self.versions_folder))

    def test_rollback_goes_to_what_was_current_and_prune_spares_it_on_request(self):
        one, two = self.ship_all("12")
        self.ship("--rollback", self.versions_folder)
        self.assertEqual(one, self.current())
        self.assertSays(
            self.ship("--rollback", self.versions_folder, status=1).stderr, "--to ID", two
        )
        (three,) = self.ship_all("3")
        self.assertEqual([one, two, three], self.versions())
        self.assertRegex(self.ship("--list", self.versions_folder).stdout, f"{one} .* previous\n")
        self.ship(*PRUNE, self.versions_folder, "--keep", 1)
        self.assertEqual([one, three], self.versions())
        self.ship("--rollback", self.versions_folder, "--to", one[:6])
        self.ship(*PRUNE, self.versions_folder)
        self.assertEqual([one], self.versions())
        self.assertEqual(
            {one, f"{one}.lua", ".version"}, set(os.listdir(self.dest / "modulefiles/lab"))
        )
        self.tfbundle("verify", self.versions_folder / "current")

    def test_a_running_job_keeps_its_version_through_ship_and_prune(self):
        with open(shutil.which("dash") or "/bin/sh", "rb") as file:
            shell = {"libexec/shell": Program(file.read())}
        self.ship(self.version("1", shell), self.dest)
        script = 'echo started; read -r go; cat "$TFBUNDLE_ROOT/share/word"'
        current = self.versions_folder / "current"
        command = [current / "bin/tfbundle-run", current / "libexec/shell", "-c", script]
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as job:
            job.stdout.readline()
            self.ship_all("2")
            self.assertIn("is running from it", self.ship(*PRUNE, self.versions_folder).stderr)
            self.assertEqual("1", job.communicate("\n")[0])
        self.ship(*PRUNE, self.versions_folder)
        self.assertEqual([self.current()], self.versions())

    def test_many_ship_and_prune_at_once(self):
        bundles = [self.version(word) for word in "123"]
        self.ship(bundles[0], self.dest)
        commands = [(bundle, self.dest) for bundle in bundles * 2]
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda words: self.ship(*words), commands))
            self.assertEqual(set(map(id_of, bundles)), set(self.versions()))
            list(
                pool.map(
                    lambda words: self.ship(*words),
                    [(*PRUNE, self.versions_folder), commands[0]] * 4,
                )
            )
        self.tfbundle("verify", self.versions_folder / "current")
        self.assertEqual([], faults.hidden_in(self.dest))

    def test_a_kill_at_every_step_leaves_a_good_version(self):
        (first,) = self.ship_all("1")
        second = self.version("2")
        shutil.copytree(self.dest, self.folder / "before", symlinks=True)
        steps = faults.calls_of(self, "ship", second, self.dest, "-j1")
        self.assertGreater(len(steps), 30)
        for step in range(1, len(steps) + 1):
            shutil.rmtree(self.dest)
            shutil.copytree(self.folder / "before", self.dest, symlinks=True)
            self.ship(second, self.dest, "-j1", env=faults.failing(step, 0), status=-signal.SIGKILL)
            # Only the last flush comes after the switch.
            self.assertEqual(first if step < len(steps) else id_of(second), self.current())
            self.ship(second, self.dest)
            self.assertEqual(tree_of(second), tree_of(self.versions_folder / self.current()))
            self.assertEqual([], faults.hidden_in(self.dest))

    @needs_mounts
    def test_it_refuses_early_when_bytes_or_inodes_will_not_fit(self):
        bundle = self.version()
        self.dest.mkdir()
        for limit, words in (
            ("size=256k", "not enough space"),
            ("nr_inodes=16", "not enough inodes"),
        ):
            script = f'mount -t tmpfs -o {limit} none "$2"; "$0" ship "$1" "$2" || ls -A "$2/lab"'
            result = run("unshare", "-rm", "sh", "-ec", script, TFBUNDLE, bundle, self.dest)
            self.assertSays(result.stderr, "Write: ", words, "--prune")
            self.assertEqual("", result.stdout)

    def test_bad_requests(self):
        bundle = self.version()
        for arguments, status, words in (
            ((bundle,), 2, "needs a DEST"),
            ((self.files, self.dest), 1, "is not a bundle"),
            ((bundle, self.folder / "a:b"), 1, "colon"),
            ((bundle, bundle / "inside"), 1, "inside the bundle"),
            ((bundle, self.dest, "--name", "../x"), 1, "cannot name a module"),
            ((bundle, self.folder, "--name", "v1"), 1, "did not make it"),
            (("--list", self.files), 1, "DEST/NAME"),
            (("--list", "--prune", self.files), 2, "one of"),
            (("--keep", "1", bundle, self.dest), 2, "--keep to --prune"),
        ):
            self.assertIn(words, self.ship(*arguments, status=status).stderr)
        self.tfbundle("verify", bundle)


@as_root
class Groups(ShipCase):
    def ship_as(self, user, *arguments, **options):
        return tfbundle_as(self, user, "ship", *arguments, **options)

    def test_the_group_and_setgid_are_kept_and_two_people_can_ship(self):
        # Of another user's job only a relative path may be known, so no other test has this name.
        self.versions_folder = self.dest / "team"
        bundles = [self.version(word) for word in "12"]
        for mode, umask in itertools.product((0o2770, 0o770), (0o077, 0o000)):
            self.dest.mkdir()
            os.chown(self.dest, 0, GROUP)
            self.dest.chmod(mode)
            for user, bundle in zip((5001, 5002), bundles):
                self.ship_as(user, bundle, self.dest, "--name", "team", umask=umask)
            shared = {
                self.versions_folder,
                self.dest / "modulefiles",
                self.dest / "modulefiles/team",
            }
            for path in self.dest.rglob("*"):
                status = path.lstat()
                self.assertEqual(GROUP, status.st_gid, path)
                if not path.is_symlink():
                    self.assertEqual(
                        0o060 if path in shared else 0o040, status.st_mode & 0o062, path
                    )
                    self.assertEqual(mode & 0o2000 if path.is_dir() else 0, status.st_mode & 0o2000)
            self.assertIn(
                "user 5001", self.ship_as(5002, *PRUNE, self.versions_folder, status=1).stderr
            )
            self.ship_as(5001, *PRUNE, self.versions_folder)
            shutil.rmtree(self.dest)

    @needs("setfacl")
    def test_default_acls_reach_every_file_but_grant_no_writing(self):
        self.dest.mkdir()
        if run("setfacl", "-m", "d:g:4242:rwx,d:o::---", self.dest, status=None).returncode:
            self.skipTest("this file system has no ACLs")
        self.ship_all("1")
        self.assertIn(
            "default:group:4242:rwx", run("getfacl", self.versions_folder / "current/share").stdout
        )
        for path in (
            self.versions_folder / "current/share/tool",
            self.versions_folder / "current/share",
        ):
            self.assertSays(
                run("getfacl", path).stdout, "group:4242:rwx\t#effective:r-x", "other::---"
            )
