"""Each kind of job script, with each way to ask for GPUs, on a real Slurm of two nodes with four.

The driver is the double, and the bundle's Python is a script that reports what it was given. The
jobs are root's, because --export=NONE needs a user who can log in.
"""

import functools
import itertools
import re
from dataclasses import dataclass

from support import cluster, packages, real
from support.case import Case, run
from support.driver import Gpu

NODES = (("n1", "gpu", "gpu", cluster.DRIVER), ("n2", "gpu", "gpu", cluster.DRIVER))
# The GPU that Slurm calls N has the bus N + 1. Each job has its own record of opened GPUs.
GPUS = {name: ";".join(str(Gpu(name, bus=bus)) for bus in (1, 2, 3, 4)) for name in ("n1", "n2")}
TASK_PROLOG = f"""#!/bin/sh
state=$SLURM_SUBMIT_DIR/$SLURM_JOB_ID.$SLURMD_NODENAME
/bin/mkdir -p "$state"
echo "export DOUBLE_STATE=$state"
case $SLURMD_NODENAME in
n1) echo "export DOUBLE_GPUS={GPUS["n1"]}" ;;
n2) echo "export DOUBLE_GPUS={GPUS["n2"]}" ;;
esac
"""
PYTHON = """#!/bin/sh
[ "$1" != -c ] || exec echo 1
echo "rank node=$SLURMD_NODENAME gpus=$CUDA_VISIBLE_DEVICES workers=$PET_NPROC_PER_NODE" \\
    "master=$MASTER_ADDR threads=$OMP_NUM_THREADS"
"""
# Each asks for all four GPUs of each node, and has this many tasks there. {} is the total.
REQUESTS = {
    "gres=gpu:4": 1,
    "gpus={}": 1,
    "gpus-per-node=4": 1,
    "gpus-per-task=1 ntasks-per-node=4": 4,
    "ntasks-per-gpu=1 gres=gpu:4": 4,
    "ntasks-per-gpu=1 gpus={}": 4,
    "ntasks-per-gpu=1 ntasks={}": 4,
}
KINDS = {
    "once": "--sbatch nodes={}",
    "jupyter": "--jupyter --sbatch nodes={}",
    "srun": "--nodes {}",
    "torchrun": "--nodes {} --launcher torchrun",
}


@functools.cache
def slurm():
    prolog = real.scratch() / "task-prolog"
    prolog.write_text(TASK_PROLOG)
    prolog.chmod(0o755)
    return cluster.Slurm(NODES, gpus=4, more=f"TaskProlog={prolog}\n")


@dataclass
class Job:
    status: int
    log: str
    ranks: list
    probed: dict
    seen: dict


class RequestCase(Case):
    def setUp(self):
        super().setUp()
        python = {
            "bin/python3.9": packages.Program(PYTHON),
            "bin/python": packages.Link("python3.9"),
        }
        self.recipe(
            packages.conda("python", python, "3.9.1"),
            packages.wheel("torch", {"torch/__init__.py": ""}, "2.0.0"),
            packages.wheel("jupyterlab", {"jupyterlab/__init__.py": ""}),
        )
        self.build()
        self.addCleanup(self.on_login_node, "scancel", "--me")

    def on_login_node(self, *command, env=None):
        env = {**slurm().env, **(env or {})}
        return run(*slurm().inside, *command, env=env, cwd=self.files).stdout

    def submit(self, kind, nodes, request, sbatch=(), command=("python", "train.py"), env=None):
        options = KINDS[kind].format(nodes).split() if nodes else []
        options += [f"--sbatch={option}" for option in request.split()]
        emit = [cluster.tfbundle(), "emit", "sbatch", self.bundle, "-o", "job.sh", "--force"]
        self.on_login_node(*emit, *options)
        words = ["sbatch", "--parsable", "--time=5", "-o", "%j.log", *sbatch, "job.sh", *command]
        return self.on_login_node(*words, env=env).strip()

    def finish(self, number):
        def record():
            found = self.on_login_node("scontrol", "show", "job", number)
            return not re.search("JobState=(PENDING|RUNNING|COMPLETING)", found) and found

        status = int(re.search(r" ExitCode=(\d+)", cluster.wait_for("a job", record, 600))[1])
        log = (self.files / f"{number}.log").read_text()
        ranks = [dict(re.findall(r"(\w+)=(\S*)", line)) for line in re.findall("(?m)^rank .*", log)]
        probed, seen = {}, {}
        for path in self.files.glob(f"{number}.*/opened"):
            probed[path.parent.suffix[1:]] = {int(bus) - 1 for bus in path.read_text().split()}
        for rank in ranks:
            seen.setdefault(rank["node"], set()).update(map(int, re.findall(r"\d", rank["gpus"])))
        return Job(status, log, ranks, probed, seen)

    def assertUses(self, counts, job):
        """`counts` are the numbers of GPUs that the job's nodes were granted, in any order."""
        self.assertEqual(0, job.status, job.log)
        self.assertCountEqual(counts, map(len, job.probed.values()), job.log)
        self.assertEqual(job.probed, job.seen, job.log)


class Matrix(RequestCase):
    def each_job(self, kind, node_counts, **options):
        """Yields the number of nodes, the tasks on each, and the job."""
        submitted = []
        for request, export, nodes in itertools.product(REQUESTS, ("", "export=NONE"), node_counts):
            typed = f"{request.format(4 * nodes)} {export}"
            submitted.append(
                (nodes, REQUESTS[request], typed, self.submit(kind, nodes, typed, **options))
            )
        for nodes, tasks, typed, number in submitted:
            job = self.finish(number)
            job.log = f"{nodes} nodes with {typed}:\n{job.log}"
            self.assertUses([4] * nodes, job)
            yield nodes, tasks, job

    def test_a_command_that_runs_once(self):
        for _, _, job in self.each_job("once", [1]):
            self.assertEqual(1, len(job.ranks), job.log)

    def test_jupyter(self):
        for _, _, job in self.each_job("jupyter", [1], command=()):
            self.assertIn("ssh -N -L", job.log)

    def test_srun(self):
        for nodes, tasks, job in self.each_job("srun", [1, 2]):
            self.assertEqual(nodes * tasks, len(job.ranks), job.log)
            self.assertEqual({min(job.seen)}, {rank["master"] for rank in job.ranks}, job.log)

    def test_torchrun(self):
        for nodes, _, job in self.each_job("torchrun", [1, 2]):
            self.assertEqual(["4"] * nodes, [rank["workers"] for rank in job.ranks], job.log)
            self.assertEqual({min(job.seen)}, {rank["master"] for rank in job.ranks}, job.log)


class OtherRequests(RequestCase):
    def test_uneven_and_exclusive_grants_are_used_whole(self):
        requests = {
            "gpus=6": [4, 2],
            "gpus-per-task=1 ntasks=5": [4, 1],
            "ntasks-per-gpu=2 gpus=6": [4, 2],
            "ntasks-per-gpu=1 ntasks=6": [4, 2],
            "gres=gpu:4 gpus-per-task=1 ntasks-per-node=4": [4, 4],
            "gres=gpu:4 ntasks-per-node=4 gpu-bind=single:1": [4, 4],
            "gpus-per-node=3 cpus-per-gpu=2": [3, 3],
            "exclusive": [4, 4],
            "constraint=gpu": [1, 1],
        }
        cases = list(itertools.product(("srun", "torchrun"), requests))
        # One at a time, so that each is spread over the same idle nodes.
        numbers = [
            self.submit(kind, 2, f"{request} dependency=singleton") for kind, request in cases
        ]
        for (kind, request), number in zip(cases, numbers):
            job = self.finish(number)
            job.log = f"{kind} with {request}:\n{job.log}"
            self.assertUses(requests[request], job)
            if kind == "torchrun":
                self.assertCountEqual(requests[request], [int(r["workers"]) for r in job.ranks])

    def test_torchruns_workers_share_the_cores_of_all_tasks(self):
        request = "gpus-per-task=1 ntasks-per-node=4 cpus-per-task=2"
        job = self.finish(self.submit("torchrun", 2, request))
        self.assertEqual(["2", "2"], [rank["threads"] for rank in job.ranks], job.log)

    def test_a_bad_gpu_is_found_wherever_it_is(self):
        request, env = (
            "gpus-per-task=1 ntasks-per-node=4",
            {"DOUBLE_FAULTS": "cuLaunchKernel@4=idle"},
        )
        job = self.finish(self.submit("srun", 2, request, env=env))
        self.assertEqual((15, []), (job.status, job.ranks), job.log)

    def test_the_commands_own_srun_gets_the_bundle_whatever_is_exported(self):
        for export in ("NONE", "ONE=1"):
            request, command = f"gres=gpu:4 export={export}", ("srun", "python")
            self.assertUses([4, 4], self.finish(self.submit("once", 2, request, command=command)))
        for name in ("SLURM_EXPORT_ENV", "SRUN_EXPORT_ENV"):
            self.assertUses([1, 1], self.finish(self.submit("srun", 2, "", env={name: "NONE"})))

    def test_each_task_of_an_array_counts_its_own_gpus(self):
        first = int(self.submit("srun", 2, "gpus=4", sbatch=["--array=0-1"]))
        for number in (first, first + 1):
            job = self.finish(str(number))
            self.assertEqual(4, sum(map(len, job.seen.values())), job.log)

    def test_gpus_for_a_command_that_runs_once_lie_on_one_node(self):
        for name, _, _, _ in NODES:
            self.on_login_node("sbatch", "-w", name, "--gres=gpu:2", "--wrap", "sleep 4")
        self.assertUses([4], self.finish(self.submit("once", None, "gpus=4")))

    def test_a_job_that_would_leave_gpus_idle_or_lack_some_stops(self):
        for sbatch, remedy in (
            ("--nodes=2", "emit sbatch --nodes 2"),
            ("--gpus-per-node=4", "--gres=gpu:4"),
        ):
            job = self.finish(self.submit("once", None, "", sbatch=[sbatch]))
            self.assertEqual((2, []), (job.status, job.ranks), job.log)
            self.assertIn(remedy, job.log)
        self.assertUses([4], self.finish(self.submit("once", None, "", sbatch=["--gres=gpu:4"])))
