"""The probe inside a scheduler's job: grants, ranks that start at once, time limits and signals."""

import json
import os
import signal
import socket
import subprocess
import time
from pathlib import Path

from support.case import run
from support.driver import Gpu, node
from support.probing import ProbeCase

# CUDA's order is the reverse of nvidia-smi's.
FOUR = [Gpu(bus=bus) for bus in (4, 3, 2, 1)]
EXCLUSIVE = [Gpu(mode=3, bus=bus) for bus in (1, 2, 3, 4)]
SLURM = {"SLURM_JOB_ID": "7"}
SGE = {"JOB_ID": "7", "SGE_ROOT": "/opt/sge"}


class JobCase(ProbeCase):
    def setUp(self):
        super().setUp()
        self.make()
        self.runner = self.bundle / "bin/tfbundle-run"

    def start(self, env, *command, **options):
        variables = {"PATH": "/usr/bin:/bin", **{name: str(value) for name, value in env.items()}}
        process = subprocess.Popen(command, env=variables, text=True, **options)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def opened(self):
        """The bus of each context so far."""
        path = self.files / "opened"
        return [int(word) for word in path.read_text().split()] if path.exists() else []

    def wait_until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)


class Grants(JobCase):
    def granted(self, status, gpus=FOUR, **variables):
        (self.files / "opened").unlink(missing_ok=True)
        found = self.found({**node(gpus=gpus, state=self.files), **variables}, status)
        numbers = sorted(gpu["smi_index"] for gpu in found["gpus"] if gpu["granted"])
        self.assertEqual(len(numbers), len(set(self.opened())), "only granted GPUs are opened")
        return numbers

    def gpu_file(self, *lines):
        (self.folder / "gpus").write_text("".join(lines))
        return {"PBS_JOBID": "7.server", "PBS_GPUFILE": self.folder / "gpus"}

    def test_each_scheduler_names_its_gpus_in_its_own_way(self):
        for job in (
            {**SLURM, "SLURM_JOB_GPUS": "1,2"},
            {**SLURM, "SLURM_JOB_GPUS": "0,1,2", "SLURM_STEP_GPUS": "1,2"},
            {"LSB_JOBID": "7", "CUDA_VISIBLE_DEVICES_ORIG": "2,1"},
            {"JOB_ID": "7", "SGE_HGR_gpu": "1 2"},
            {**SGE, "SGE_HGR_gpu": "gpu1 gpu2"},
            {**SGE, "SGE_HGR_gpu_card": f"{FOUR[1].uuid} {FOUR[2].uuid}"},
        ):
            with self.subTest(job):
                self.assertEqual([1, 2], self.granted(0, **job))

    def test_torques_file_counts_for_this_node_alone(self):
        here = socket.gethostname().split(".")[0]
        for lines in (
            (f"{here}-gpu1\n", "other-gpu0\n", f"{here}.example-gpu2\n"),
            ("an-alias-gpu1\r\n", "\r\n", "an-alias-gpu2"),
        ):
            self.assertEqual([1, 2], self.granted(0, **self.gpu_file(*lines)))
        self.assertEqual([], self.granted(12, FOUR[:1], **self.gpu_file()))
        self.assertEqual([0], self.granted(0, FOUR[:1], **self.gpu_file(f"{here}-gpu3\n")))
        job = self.gpu_file()
        job["PBS_GPUFILE"].unlink()
        self.assertIn("PBS_GPUFILE", run(self.probe, env={**node(), **job}, status=1).stderr)

    def test_a_job_without_a_grant_opens_no_gpu_and_is_told_how_to_ask(self):
        for job, words in (
            (SLURM, "--gres=gpu:1"),
            ({"PBS_JOBID": "7"}, "ngpus=1"),
            ({"LSB_JOBID": "7"}, "-gpu num=1"),
            (SGE, "-l gpu=1"),
        ):
            self.assertEqual([], self.granted(12, **job))
            self.assertIn(words, self.found({**node(gpus=FOUR), **job}, 12)["remedy"])
        self.assertEqual([], self.granted(12, FOUR[:1], **SLURM, SLURM_JOB_CPUS_PER_NODE="0"))

    def test_where_no_gpu_is_named_and_all_are_the_jobs(self):
        for job in (
            {"JOB_ID": "of some other program"},
            {**SLURM, "TFBUNDLE_ALL_GPUS": "1"},
            {**SLURM, "SLURM_JOB_CPUS_PER_NODE": f"{os.cpu_count()}(x2)"},
            {"PBS_JOBID": "7", "NCPUS": os.cpu_count()},
        ):
            self.assertEqual([0, 1, 2, 3], self.granted(0, **job))
        alone = {**node(gpus=FOUR[:1]), "PBS_JOBID": "7"}
        self.assertEqual(FOUR[0].uuid + "\n", self.text(alone, 0, "--pick"))

    def test_the_command_sees_only_the_gpus_that_were_granted_and_checked(self):
        env = {**node(gpus=FOUR), **SGE, "SGE_HGR_gpu": "1"}
        for option in ("--require-gpu", "--pick-gpu"):
            result = run(self.runner, option, "printenv", "CUDA_VISIBLE_DEVICES", env=env)
            self.assertEqual(FOUR[2].uuid + "\n", result.stdout)


class EveryGpu(JobCase):
    def test_one_bad_gpu_stops_a_job_and_nothing_else(self):
        self.tfbundle("emit", "sbatch", self.bundle, "-o", "job.sh")
        alone = node(gpus=FOUR[:2], faults="cuLaunchKernel@4=idle")
        job = {**alone, **SLURM, "CUDA_VISIBLE_DEVICES": "0,1"}
        self.assertIn("Yes: GPU 1 passed", self.text(job, 0))
        for command in ([self.runner, "--require-gpu"], [self.folder / "job.sh"]):
            result = run(*command, "echo", "ran", env=job, status=15)
            self.assertEqual("", result.stdout)
            self.assertIn("every GPU that it was granted; on GPU 0", result.stderr)
            for env in (
                alone,
                {**job, "TFBUNDLE_ALLOW_CPU": 1},
                {**job, "CUDA_VISIBLE_DEVICES": 1},
            ):
                self.assertEqual("ran\n", run(*command, "echo", "ran", env=env).stdout)

    def test_a_gpu_that_another_rank_has_taken_is_no_fault_but_a_strangers_is(self):
        for job_id, status in (("7", 0), ("8", 13)):
            holder = self.start({"SLURM_JOB_ID": job_id}, "sleep", "60")
            gpus = [Gpu(mode=3, holder=holder.pid), Gpu(mode=3, bus=2)]
            env = {**node(gpus=gpus), **SLURM, "CUDA_VISIBLE_DEVICES": "0,1"}
            self.found(env, status, "--job")
            self.found({**env, "CUDA_VISIBLE_DEVICES": "0"}, 13, "--job")


class Ranks(JobCase):
    def statuses(self, masks, faults="cuLaunchKernel=slow"):
        env = {**node(gpus=EXCLUSIVE, faults=faults, state=self.files), **SLURM}
        command = [self.runner, "--require-gpu", "true"]
        ranks = [
            self.start({**env, "CUDA_VISIBLE_DEVICES": mask}, *command, stderr=subprocess.DEVNULL)
            for mask in masks
        ]
        return [rank.wait(120) for rank in ranks]

    def test_ranks_that_start_at_once_share_one_probe(self):
        self.assertEqual([0] * 32, self.statuses(["0,1,2,3"] * 32))
        # One probe opens each GPU twice. A rank that starts very late has to probe again.
        self.assertLess(len(self.opened()), 4 * 8)

    def test_they_share_a_failure_too(self):
        faults = "cuLaunchKernel=slow cublasSgemm_v2=idle"
        self.assertEqual([17] * 4, self.statuses(["0,1"] * 4, faults))

    def test_ranks_whose_gpus_overlap_take_turns(self):
        self.assertEqual([0] * 3, self.statuses(["0,1", "2,1", "0,2"]))

    def test_a_rank_goes_on_when_the_one_that_it_waits_for_is_killed(self):
        env = node(gpus=EXCLUSIVE[:1], state=self.files)
        first = self.start({**env, "DOUBLE_FAULTS": "cuLaunchKernel=hang"}, self.probe)
        self.wait_until(self.opened)
        second = self.start(env, self.probe, "--quiet")
        time.sleep(0.5)
        self.assertIsNone(second.poll())
        first.kill()
        self.assertEqual(0, second.wait(60))


class Limits(JobCase):
    def test_the_limit_is_set_from_tfbundle_run_and_from_a_job_script(self):
        self.tfbundle("emit", "sbatch", self.bundle, "-o", "job.sh", "--timeout", "1")
        env = node(faults="cuLaunchKernel=hang")
        for command, variable, seconds in (
            ([self.runner, "--require-gpu", "--timeout", "1"], "9", 1),
            ([self.runner, "--timeout=1", "--pick-gpu"], None, 1),
            ([self.runner, "--require-gpu"], "1", 1),
            ([self.folder / "job.sh"], None, 1),
            ([self.folder / "job.sh"], "2", 2),
        ):
            result = run(
                *command, "true", env={**env, "TFBUNDLE_CHECK_TIMEOUT": variable}, status=15
            )
            self.assertIn(f"hung for {seconds} s", result.stderr)

    def test_a_wrong_limit_is_named_and_starts_nothing(self):
        env = {**node(), "TFBUNDLE_CHECK_TIMEOUT": "5m", "TFBUNDLE_ALLOW_CPU": 1}
        result = run(self.runner, "--require-gpu", "echo", "ran", env=env, status=2)
        self.assertSays(result.stderr, "TFBUNDLE_CHECK_TIMEOUT", "'5m'")
        self.assertIn("add one", run(self.runner, "--timeout", "5", "true", status=2).stderr)

    def test_time_in_suspension_does_not_count(self):
        env = node(faults="cuLaunchKernel=slow", state=self.files)
        command = [self.probe, "--quiet", "--timeout=4"]
        probe = self.start(env, *command, start_new_session=True)
        self.wait_until(self.opened)
        os.killpg(probe.pid, signal.SIGSTOP)
        time.sleep(5)
        os.killpg(probe.pid, signal.SIGCONT)
        self.assertEqual(0, probe.wait(60))

    def test_the_probe_ends_with_tfbundle_run(self):
        env = node(faults="cuLaunchKernel=hang", state=self.files)
        runner = self.start(env, self.runner, "--require-gpu", "true")
        self.wait_until(self.opened)
        runner.terminate()

        def is_running(path):
            try:
                return Path(path, "exe").readlink() == self.probe
            except OSError:
                return False

        self.wait_until(lambda: not any(map(is_running, Path("/proc").glob("[0-9]*"))))

    def test_pick_tries_the_rest_together_once_the_first_has_hung(self):
        faults = " ".join(f"cuLaunchKernel@{bus}=hang" for bus in (4, 3, 2))
        env = node(gpus=FOUR, faults=faults, state=self.files)
        pick = self.start(
            env, self.probe, "--pick", "--json", "--timeout=3", stdout=subprocess.PIPE
        )
        self.wait_until(lambda: 1 in self.opened())
        # The good GPU is open while the two before it still hang.
        children = Path(f"/proc/{pick.pid}/task/{pick.pid}/children").read_text().split()
        self.assertGreaterEqual(len(children), 2)
        gpus = json.loads(pick.stdout.read())["gpus"]
        self.assertEqual([15, 15, 15, 0], [gpu["exit_code"] for gpu in gpus])
