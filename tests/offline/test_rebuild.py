"""A bundle is never replaced under a job, on this node or on another."""

import os
import signal
import time
from pathlib import Path

from support import faults
from support.case import TFBUNDLE, needs_mounts, run
from support.processes import processes_from, wait_for
from support.shipping import id_of
from support.users import FIRST, SECOND, as_root, end_job, group_folder, start_job, tfbundle_as

from offline.test_running_jobs import NAP, VersionsCase

BUILD = ("build", "lab.json", "--force", "--no-bytecode", "-o")
JOB = {"PATH": "/usr/bin:/bin", "SLURM_JOB_ID": "77"}


class ThisNode(VersionsCase):
    def check_refusals(self, builder, owner):
        self.version("1", NAP)
        bundle = self.dest / "tf"
        command = [*BUILD, bundle, "--cache", self.dest / "store"]
        tfbundle_as(self, builder, *command)
        self.version("2", NAP)
        run_in = bundle / "bin/tfbundle-run"
        for way in (
            *self.ways_to_use(bundle),
            ["sh", "-c", 'ulimit -n 100; exec "$0" env -i sleep 600', run_in],
        ):
            with self.subTest(way=way):
                job = start_job(self, *way, user=owner)
                said = tfbundle_as(self, builder, *command, status=1).stderr
                self.assertSays(said, "is in use by", "-o")
                self.assertEqual("1", (bundle / "share/word").read_text())
                self.assertEqual(["store", "tf"], sorted(os.listdir(self.dest)))
                end_job(job)
        # An editor or a shell that merely has the bundle activated is no job.
        start_job(self, "sleep", 600, env={**JOB, "TFBUNDLE_ROOT": bundle}, cwd=bundle, user=owner)
        tfbundle_as(self, builder, *command, env={"TFBUNDLE_ROOT": bundle})
        self.assertEqual("2", (bundle / "share/word").read_text())

    def test_not_even_force_replaces_a_bundle_that_is_in_use(self):
        self.check_refusals(None, None)

    @as_root
    def test_nor_one_that_another_user_runs(self):
        group_folder(self.dest)
        self.check_refusals(FIRST, SECOND)

    def test_a_job_that_starts_during_the_build_is_seen(self):
        self.version("1", NAP, where=self.bundle)
        self.version("2", NAP)
        (download,) = self.files.glob("data-*")

        def start_and_send(handler):
            start_job(self, self.bundle / "libexec/nap", 600)
            handler.send_file(download)

        self.server.faults[download.name] = [start_and_send]
        self.assertIn("is in use by", self.build("--force", "--cache", "empty", status=1).stderr)
        self.assertEqual("1", (self.bundle / "share/word").read_text())


@needs_mounts
class OtherNode(VersionsCase):
    """tfbundle sees neither the job's processes nor its locks."""

    def setUp(self):
        super().setUp()
        self.version("1", where=self.bundle)
        self.version("2")
        self.run_in = self.bundle / "bin/tfbundle-run"
        self.addCleanup(wait_for, "the watchers", lambda: not self.watchers())

    def elsewhere(self, *arguments, status=0):
        without_locks = [f"{name}={value}" for name, value in faults.lacking("flock").items()]
        hidden = ["unshare", "-rpf", "--mount-proc", "env", *without_locks]
        return run(*hidden, TFBUNDLE, *arguments, env=self.env, cwd=self.folder, status=status)

    def notes(self):
        return list(self.folder.rglob(".tfbundle-jobs/*"))

    def watchers(self):
        return processes_from(self.folder, "tfbundle-watch")

    def test_ranks_share_one_note_which_lasts_as_long_as_they_do(self):
        first, last = (start_job(self, self.run_in, "sleep", 600, env=JOB) for _ in range(2))
        self.assertEqual((1, 1), (len(self.notes()), len(self.watchers())))
        end_job(first)
        self.assertIn("in use by job 77 on", self.elsewhere(*BUILD, "out", status=1).stderr)
        self.assertEqual("1", (self.bundle / "share/word").read_text())
        self.elsewhere(*BUILD, "v2")
        end_job(last)
        self.elsewhere(*BUILD, "out")
        self.assertEqual([], self.notes())

    def test_a_batch_script_keeps_the_bundle_between_its_commands_but_may_rebuild_it(self):
        batch = {**JOB, "ENVIRONMENT": "BATCH"}
        start_job(self, "sh", "-c", '"$0" true; exec sleep 600', self.run_in, env=batch)
        time.sleep(2.5)
        self.assertEqual(1, len(self.notes()))
        self.build("--force", env=batch)

    def test_a_killed_jobs_note_expires(self):
        job = start_job(self, self.run_in, "sleep", 600, env=JOB)
        os.kill(*self.watchers(), signal.SIGKILL)
        end_job(job)
        (note,) = self.notes()
        os.utime(note, (time.time() - 58,) * 2)
        self.elsewhere(*BUILD, "out")
        self.assertEqual([], self.notes())

    def test_a_suspended_job_keeps_the_bundle(self):
        start_job(self, self.run_in, "sleep", 600, env=JOB)
        (watcher,), (note,) = self.watchers(), self.notes()
        wait_for("its loop", lambda: "nanosleep" in Path(f"/proc/{watcher}/wchan").read_text())
        os.kill(watcher, signal.SIGTSTP)
        wait_for("a date ahead", lambda: note.stat().st_mtime > time.time() + 86400)
        self.assertSays(self.elsewhere(*BUILD, "out", status=1).stderr, "suspended", note)
        os.kill(watcher, signal.SIGCONT)
        wait_for("today's date", lambda: note.stat().st_mtime < time.time() + 60)

    def test_prune_spares_an_old_version_that_a_job_has_named(self):
        for bundle in (self.bundle, "v2"):
            self.ship(bundle, self.dest)
        old = self.versions_folder / id_of(self.bundle)
        start_job(self, old / "bin/tfbundle-run", "sleep", 600, env=JOB)
        said = self.elsewhere("ship", "--prune", self.versions_folder, "--older-than", 0).stderr
        self.assertIn("job 77 on", said)
        self.assertTrue(old.exists())

    def test_a_job_on_a_read_only_mount_is_seen_by_a_lock(self):
        script = """mkdir shared node; mount -t ramfs none shared; mount -o bind,ro shared node
            build="$0 build lab.json --no-bytecode --no-space-check --force -o shared/tf"
            $build; mkfifo started ended
            node/tf/bin/tfbundle-run sh -c 'echo >started; read line <ended' &
            read line <started
            unshare -pf --mount-proc env "$@" $build || echo refused
            echo >ended; wait; $build"""
        without_flock = [f"{name}={value}" for name, value in faults.lacking("flock").items()]
        command = ["unshare", "-rm", "sh", "-ec", script, TFBUNDLE, *without_flock]
        said = run(*command, env=self.env, cwd=self.folder)
        self.assertIn("refused", said.stdout)
        self.assertIn("in use by a job that cannot write beside it", said.stderr)

    def test_a_shared_volume_needs_no_scheduler(self):
        """ramfs stands for NFS, because neither is known to be a node's own."""
        script = """mkdir shared; mount -t ramfs none shared
            "$0" build lab.json --no-bytecode --no-space-check -o shared/tf >&2
            stat -c %a shared/.tfbundle-jobs
            shared/tf/bin/tfbundle-run ls shared/.tfbundle-jobs"""
        said = run("unshare", "-rm", "sh", "-ec", script, TFBUNDLE, env=self.env, cwd=self.folder)
        self.assertEqual(f"1775\ntf:{os.uname().nodename}:::0\n", said.stdout)
        run(self.run_in, "test", "!", "-e", self.folder / ".tfbundle-jobs")
