"""What job scripts and `survey` ask of Slurm, whose commands are doubles here."""

import json
import re

from support import packages, slurm_doubles
from support.case import Case, run, variables_of
from support.driver import node

# This is the form of `scontrol --details show job`, where another task of an array comes first.
RECORD = """JobId=8 ArrayJobId=7 ArrayTaskId=0 JobName=lab
   JOB_GRES=gpu:64

JobId=7 ArrayJobId=7 ArrayTaskId=1 JobName=lab
   JOB_GRES={}
     Nodes=n[1-2] CPU_IDs=0-7 Mem=0 GRES=gpu:4(IDX:0-3)
   {}
"""


class SlurmCase(Case):
    def setUp(self):
        super().setUp()
        self.recipe(packages.python_double(), packages.wheel("torch", {"torch.py": ""}, "2.0.0"))
        self.build()
        self.doubles = self.folder / "slurm"

    def steps(self):
        return (self.doubles / "srun.log").read_text()


class Scripts(SlurmCase):
    def emit(self, *options, sinfo=""):
        env = {"PATH": slurm_doubles.install(self.doubles, sinfo)}
        self.tfbundle("emit", "sbatch", self.bundle, "-o", "job.sh", "--force", *options, env=env)
        return (self.folder / "job.sh").read_text()

    def job(self, granted="gpu:8", asked="", command=("python",), status=0, **variables):
        (self.doubles / "srun.log").write_text("")
        env = {
            **node(),
            "PATH": slurm_doubles.install(self.doubles, scontrol=RECORD.format(granted, asked)),
            "SLURM_JOB_ID": 7,
            "SLURM_JOB_NUM_NODES": 2,
            "CUDA_VISIBLE_DEVICES": 0,
        }
        return run(self.folder / "job.sh", *command, env={**env, **variables}, status=status)

    def test_both_steps_ask_for_the_grant_unless_they_would_inherit_it(self):
        self.emit("--nodes=2")
        for granted, asked, wanted in (
            ("gpu:8", "TresPerTask=gres:gpu:1", ["8", "8"]),
            ("gpu:8", "TresPerNode=gres/gpu:1", ["8", "8"]),
            ("gpu:a100:4,gpu:v100:2,lscratch:9", "TresPerJob=gres/gpu:6", ["6", "6"]),
            ("gpu:8", "TresPerNode=gres:gpu:4", []),
            ("gpu:a100:8", "TresPerNode=gres/lscratch:9,gres/gpu:a100=4", []),
            ("gpu:2", "TresPerNode=gres:gpu", []),
            ("shard:2", "TresPerNode=gres:shard:1", []),
        ):
            self.job(granted, asked)
            self.assertEqual(wanted, re.findall(r"--gpus=(\S*)", self.steps()), (granted, asked))

    def test_torchruns_step_has_no_share_for_each_task_and_all_variables(self):
        self.emit("--nodes=2", "--launcher=torchrun")
        of_tasks = {
            "SLURM_GPUS_PER_TASK": 1,
            "SLURM_TRES_PER_TASK": "cpu=2,gres/gpu=1",
            "SLURM_TRES_BIND": "gres/gpu:per_task:1",
            "SLURM_NTASKS_PER_GPU": 1,
            "SLURM_CPUS_PER_TASK": 2,
            "SRUN_EXPORT_ENV": "NONE",
        }
        of_node = {"SLURM_GPUS_ON_NODE": 4, "SLURM_CPUS_ON_NODE": 12, "SLURM_EXPORT_ENV": "NONE"}
        found = variables_of(self.job(**of_tasks, **of_node).stdout)
        self.assertEqual([], [name for name in [*of_tasks, "SRUN_CPUS_PER_TASK"] if name in found])
        self.assertEqual(
            ["4", "3", "ALL"],
            [found[n] for n in ("PET_NPROC_PER_NODE", "OMP_NUM_THREADS", "SLURM_EXPORT_ENV")],
        )

    def test_a_job_stops_if_python_would_leave_a_node_idle_or_gpus_are_missing(self):
        self.emit()
        self.assertIn("emit sbatch --nodes 2", self.job(status=2).stderr)
        self.job(command=["env", "python"])
        one_node = {"SLURM_JOB_NUM_NODES": 1, "SLURM_GPUS_PER_NODE": 4}
        said = self.job("gpu:1", "TresPerNode=gres:gpu:4,gres:gpu:1", status=2, **one_node).stderr
        self.assertIn("--gres=gpu:4", said)

    def test_gpus_for_a_command_that_runs_once_are_kept_on_one_node(self):
        self.assertIn("#SBATCH --nodes=1\n", self.emit("--sbatch=gpus=4"))
        for other in ("--sbatch=nodes=2", "--sbatch=ntasks=4", "--launcher=srun"):
            self.assertNotIn("#SBATCH --nodes=1\n", self.emit("--sbatch=gpus=4", other))

    def test_the_feature_gpu_is_the_whole_request_only_where_slurm_has_no_such_resource(self):
        with_resource, without = "n1 all idle gpu:4 gpu up\n", "n1 all idle (null) gpu,ib up\n"
        for sinfo, options, by_feature in (
            (with_resource, "constraint=gpu", False),
            ("", "constraint=gpu", False),
            ("", "constraint=gpu gres=none", True),
            (without, "constraint=gpu", True),
            (without, "constraint=gpu&(ib|eth)", True),
            (without, "constraint=gpu|ib", False),
        ):
            text = self.emit(*(f"--sbatch={word}" for word in options.split()), sinfo=sinfo)
            self.assertEqual(
                (not by_feature, by_feature),
                ("#SBATCH --gres=gpu:1\n" in text, "TFBUNDLE_ALL_GPUS=1" in text),
                (sinfo, options),
            )


class Survey(SlurmCase):
    def survey(self, sinfo, *options, **more):
        env = {**node(), "PATH": slurm_doubles.install(self.doubles, sinfo)}
        return self.tfbundle("survey", self.bundle, *options, env=env, **more)

    def options(self, sinfo):
        return json.loads(self.survey(sinfo, "--json").stdout)["options"]

    def test_probed_presumed_and_unavailable_nodes_are_told_apart(self):
        states = {"a": "down*", "b": "alloc", "c": "idle", "d": "drain", "e": "mix$"}
        sinfo = "".join(f"{name} gpu {state} gpu:4 (null) up\n" for name, state in states.items())
        said = self.survey(sinfo).stdout
        for row in ("a .* unknown: .*down", "c .* yes$", "b .* presumed yes: not probed"):
            self.assertRegex(said, f"(?m)^{row}")
        self.assertSays(said, "presumed for 1 node", "  --partition=gpu --exclude=a,d,e\n")
        rows = json.loads(self.survey(sinfo, "--json").stdout)["rows"]
        self.assertEqual(
            [("c", ["b"])], [(r["probed"], r["presumed"]) for r in rows if "probed" in r]
        )
        self.assertNotIn("presumed", self.survey(sinfo, "--all").stdout)

    def test_a_partition_that_is_down_or_refuses_is_neither_used_nor_advised(self):
        states = {"closed": "down", "ending": "drain", "owners": "up", "gpu": "up"}
        sinfo = "".join(f"a {name} idle gpu:4 (null) {state}\n" for name, state in states.items())
        self.assertEqual(["--partition=gpu"], self.options(sinfo))
        self.assertNotRegex(self.steps(), "closed|ending")
        said = self.survey(sinfo, "--partition=closed", status=1)
        self.assertSays(said.stdout + said.stderr, "partition is down", "takes jobs now")
        self.assertIn(
            "permission denied", self.survey(sinfo, "--partition=owners", status=1).stdout
        )

    def test_the_feature_gpu_is_asked_for_beside_the_resource(self):
        sinfo = "a all idle gpu:4 gpu,x up\nb all idle gpu:4 gpu,y up\nc all down gpu:4 gpu,z up\n"
        self.assertEqual(["--partition=all", "--constraint=gpu&(x|y)"], self.options(sinfo))
        self.assertIn("--gres=gpu:1 --constraint=gpu", self.steps())
