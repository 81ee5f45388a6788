"""A packed PyTorch, from `ship` to an allreduce between two nodes of a real Slurm."""

import os

from support import cluster, real
from support.additions import AdditionCase
from support.driver import Gpu

SUM = """import torch, torch.distributed as d
d.init_process_group("gloo")
total = torch.tensor([d.get_rank() + 1])
d.all_reduce(total)
print("total", int(total), flush=True)
"""


class Torchrun(AdditionCase):
    def test_two_nodes_of_unequal_gpus_add_up_and_leave_nothing_behind(self):
        self.tfbundle("new", "draft", "--offline", "--torch", "1.12")
        self.make(extends="draft.json", place="moved")
        real.download("packing")
        self.tfbundle("ship", self.root, "envs", "--packed", "--offline", "--from", real.DOWNLOADS)
        home, local = (cluster.give_to_user(self.folder / name) for name in ("job", "local"))
        (home / "sum.py").write_text(SUM)
        script = "$T emit sbatch $B -o job.sh --nodes 2 --launcher torchrun "
        script += "--sbatch gpus-per-task=1 --sbatch ntasks=3; "
        env = {"T": cluster.tfbundle(), "B": self.folder / "envs/lab/current"}
        env["DOUBLE_GPUS"] = f"{Gpu()};{Gpu(bus=2)}"
        # The ranks compute on the CPU, and the nodes' names are in no DNS.
        env.update(TFBUNDLE_ALLOW_CPU=1, MASTER_ADDR="127.0.0.1", GLOO_SOCKET_IFNAME="lo")
        slurm = cluster.slurm(cluster.SEVERAL_NODES[:2], gpus=2)
        script += "sbatch -W -o log job.sh python sum.py || cat log"
        said = slurm.login(script, home, {**env, "SLURM_TMPDIR": local}).stdout
        self.assertEqual(3, (home / "log").read_text().count("total 6"), said)
        self.assertEqual([], [n for n in os.listdir(next(local.iterdir())) if "+" in n])
