"""Using the probe's verdict: --pick, --pick-gpu and --require-gpu; and reported nodes."""

import os

from support import slurm_doubles
from support.case import run
from support.driver import Gpu, node
from support.probing import ProbeCase

FOUR = [Gpu(bus=bus) for bus in (4, 3, 2, 1)]


class Pick(ProbeCase):
    def setUp(self):
        super().setUp()
        self.make()

    def pick(self, env, status=0, **more):
        result = run(self.probe, "--pick", env={**env, **more}, status=status)
        self.assertEqual("", result.stderr if status == 0 else result.stdout)
        return result.stderr if status else result.stdout.strip()

    def test_it_passes_over_gpus_that_are_used_broken_or_unsupported(self):
        gpus = [Gpu(holder=1, bus=1), Gpu(bus=2), Gpu(capability=86, bus=3), Gpu(bus=4), Gpu(bus=5)]
        for nvml in (True, False):
            self.assertEqual(
                gpus[3].uuid, self.pick(node(gpus=gpus, faults="cuLaunchKernel@2=idle", nvml=nvml))
            )
        self.assertIn("MATLAB", self.pick(node(gpus=gpus[:1]), 13))

    def test_it_answers_in_the_masks_own_words(self):
        gpus = [Gpu(bus=1), Gpu(bus=2), Gpu(mode=3, holder=1, bus=3), Gpu(bus=4)]
        for mask in ("2,3", f"{gpus[2].uuid},{gpus[3].uuid[:12]}"):
            self.assertEqual(
                mask.split(",")[1], self.pick(node(gpus=gpus), CUDA_VISIBLE_DEVICES=mask)
            )
        self.pick(node(gpus=gpus), 13, CUDA_VISIBLE_DEVICES="2")
        self.pick(node(gpus=gpus), 12, CUDA_VISIBLE_DEVICES="")

    def test_a_mig_device_is_named_as_one(self):
        self.make("11.8", "80", "80", "7.8", "8")
        gpus = [Gpu("A100 MIG 1g.5gb", 80, kind="MIG")]
        self.assertEqual(gpus[0].uuid, self.pick(node(gpus=gpus)))
        self.assertEqual(
            gpus[0].uuid, self.pick(node(gpus=gpus), CUDA_VISIBLE_DEVICES=gpus[0].uuid)
        )

    def test_a_job_gets_only_what_the_scheduler_granted(self):
        self.assertIn("did not grant", self.pick(node(gpus=FOUR), 12, SLURM_JOB_ID=1))
        self.assertEqual(
            FOUR[2].uuid, self.pick(node(gpus=FOUR), SLURM_JOB_ID=1, SLURM_JOB_GPUS="1")
        )
        constrained = node(gpus=FOUR[:1])
        self.assertEqual(FOUR[0].uuid, self.pick(constrained, SLURM_JOB_ID=1, SLURM_JOB_GPUS="3"))
        self.pick(
            node(gpus=FOUR, faults="cuLaunchKernel@2=idle"), 15, SLURM_JOB_ID=1, SLURM_JOB_GPUS="1"
        )

    def test_run_passes_the_pick_on_or_stops_with_the_probes_status(self):
        command = [
            self.bundle / "bin/tfbundle-run",
            "--pick-gpu",
            "printenv",
            "CUDA_VISIBLE_DEVICES",
        ]
        self.assertEqual(FOUR[0].uuid + "\n", run(*command, env=node(gpus=FOUR)).stdout)
        command[1] = "--require-gpu"
        result = run(*command, env={**node(gpus=FOUR), "CUDA_VISIBLE_DEVICES": "1,0"})
        self.assertEqual(("1,0\n", ""), (result.stdout, result.stderr))
        for option in ("--pick-gpu", "--require-gpu"):
            result = run(command[0], option, "echo", "started", env=node("367.48"), status=11)
            self.assertEqual("", result.stdout)
            self.assertSays(result.stderr, "too old", "not started")


class ReportedNodes(ProbeCase):
    def test_a_driver_that_runs_cuda_9_0_but_not_9_2(self):
        self.make("9.2")
        self.assertSays(self.text(node("384.81"), 11), "396.26", " tf-1.12-cuda9 (not measured)\n")
        self.make("9.0")
        self.text(node("384.81"), 0)

    def test_a_batch_job_on_the_first_gpu(self):
        self.make("11.8", "70 80", "80", "7.8", "8")
        env = {
            **node(gpus=[Gpu("A100", 80, bus=bus) for bus in (1, 2)]),
            "CUDA_VISIBLE_DEVICES": 0,
            "SLURM_JOB_ID": 1,
        }
        self.assertEqual(["0"], [gpu["select"] for gpu in self.found(env, 0)["gpus"]])

    def test_three_of_four_exclusive_gpus_are_busy_and_the_orders_differ(self):
        self.make("8.0", "30 35 52", "52", "5.0", "5")
        held = [
            Gpu(name, 35, mode=3, holder=4242, bus=bus)
            for bus, name in enumerate(("Tesla K40c", "Tesla K20c", "Tesla K20c"), 1)
        ]
        env = node("367.48", [Gpu("GeForce GTX TITAN X", 52, mode=3, bus=4), *held])
        gpus = self.found(env, 0)["gpus"]
        self.assertEqual(
            [(0, 3, 0), (1, 0, 13), (2, 1, 13), (3, 2, 13)],
            [(gpu["index"], gpu["smi_index"], gpu["exit_code"]) for gpu in gpus],
        )
        self.assertSays(self.text(env, 0), "nvidia-smi's GPU 3", "MATLAB (pid 4242", held[0].uuid)
        self.assertEqual("0\n", self.text(env, 0, "--pick"))
        self.found({**env, "CUDA_VISIBLE_DEVICES": 3}, 13)

    def test_one_missing_library_on_a_cloud_gpu(self):
        self.make("10.2", "60", opens=["libcudnn.so.7"])
        env = node("440.64", [Gpu("Tesla P4", 61)])
        self.found(env, 0)
        (self.bundle / "lib/libcudnn.so.7").unlink()
        self.assertIn("libcudnn.so.7", self.found(env, 17)["problem"])

    def test_a_whole_node_granted_by_constraint(self):
        self.make("8.0", "30 35 52", "52", "5.0", "5")
        env = {**node("367.48", [Gpu("Tesla P100", 60)]), "SLURM_JOB_ID": 1}
        found = self.found({**env, "SLURM_JOB_CPUS_PER_NODE": os.cpu_count()}, 0)
        self.assertEqual("jit", found["gpus"][0]["code"])
        site = {"PATH": slurm_doubles.install(self.folder / "slurm", "n1 all idle (null) gpu up\n")}
        options = ["-o", "job.sh", "--sbatch", "constraint=gpu"]
        self.tfbundle("emit", "sbatch", self.bundle, *options, env=site)
        self.assertEqual("ran\n", run(self.folder / "job.sh", "echo", "ran", env=env).stdout)
