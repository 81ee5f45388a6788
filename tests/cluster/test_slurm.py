"""Whole stories, as an ordinary user: a driverless login node with a wrong CUDA module loaded, and
a compute node with the driver double."""

import os
import re
import shutil
from pathlib import Path

from support import cluster, packages, real
from support.case import Case, run
from support.driver import Gpu, driver_folder

KERNEL_CLIENT = """
from jupyter_client.manager import start_new_kernel
manager, client = start_new_kernel(kernel_name="mine")
code = "import os, tensorflow as tf; print(int(tf.constant(10) + 32), os.environ['CUDA_HOME'])"
client.execute_interactive(code, timeout=300)
client.execute("print('asleep', flush=True); import time; time.sleep(600)")
while "asleep" not in client.get_iopub_msg(timeout=60)["content"].get("text", ""):
    pass
manager.interrupt_kernel()
print(client.get_shell_msg(timeout=60)["content"]["ename"])
manager.shutdown_kernel(now=True)
"""


class StoryCase(Case):
    gpu = Gpu()

    @classmethod
    def setUpClass(cls):
        built = real.build(cls.name)
        cls.project = cluster.give_to_user(real.scratch() / "project")
        cls.addClassCleanup(real.remove, cls.project)
        cluster.as_user(cluster.tfbundle(), "ship", built.path, cls.project, home=cls.project)
        real.remove(built.path)
        cls.current = cls.project / cls.name / "current"
        cls.root = cls.current.resolve()

    def setUp(self):
        super().setUp()
        self.home = cluster.give_to_user(self.folder / "home")
        shutil.copy(Path(__file__).with_name("convolution.py"), self.home)
        for name in os.listdir(self.root / "lib64"):
            (self.files / name).write_bytes(packages.library(name))
        (self.folder / "modules/cuda").mkdir(parents=True)
        (self.folder / "modules/cuda/9.0").write_text(
            f"#%Module\nprepend-path LD_LIBRARY_PATH {self.files}\nsetenv CUDA_HOME {self.files}\n"
        )

    def login(self, script, system=cluster.LMOD, **options):
        start = f". {system}/bash; module use {self.folder}/modules; module load cuda/9.0\n"
        env = {"DOUBLE_GPUS": self.gpu, "T": cluster.tfbundle(), "BUNDLE": self.current}
        return cluster.slurm().login(start + script, self.home, env, **options)

    def assertTrainedWithTheDriver(self, log):
        self.assertSays(log, "Hello 42", "learnt: True", f"{driver_folder(cluster.DRIVER)}/libcuda")
        self.assertIn(f"{self.root}/lib/libcudart", log)
        for wrong in (self.files, "no-device", "no NVIDIA driver"):
            self.assertNotIn(str(wrong), log)

    def assertProbedTheGpu(self, log):
        """The kernel runs. Neither real cuBLAS nor its stand-in can compute on the double."""
        self.assertSays(log, self.gpu.name, cluster.DRIVER, "cuBLAS")


class TheSitesCudaModuleBreaksTensorFlow(StoryCase):
    name = "tf-1.12-cuda9"

    def test_activated_on_the_login_node_it_finds_the_driver_in_the_job(self):
        result = self.login("""
            . "$BUNDLE/bin/activate"
            python convolution.py
            sbatch -W --gres=gpu:1 -o log --wrap 'python convolution.py'
        """)
        self.assertSays(result.stdout, "Hello 42", "no-device")
        self.assertIn("runs on the CPU", result.stderr)
        self.assertTrainedWithTheDriver((self.home / "log").read_text())

    def test_the_job_script_stops_with_the_probes_status(self):
        odd = "a \"b\" 'c' $(d) \\ #e"
        (self.home / "odd").write_text(odd)
        script = '$T emit sbatch "$BUNDLE" -o job.sh --name "$(cat odd)"; sbatch -W -o log job.sh '
        self.login(script + "touch ran", status=17)
        self.assertProbedTheGpu((self.home / "log").read_text())
        self.assertFalse((self.home / "ran").exists())
        self.login("export TFBUNDLE_ALLOW_CPU=1; " + script + "printenv SLURM_JOB_NAME")
        self.assertEqual(odd, (self.home / "log").read_text().splitlines()[-1])


class Grants(Case):
    """Slurm's own variables and options, with a small bundle whose libraries are doubles."""

    def test_a_job_needs_a_granted_gpu_and_its_ranks_share_it(self):
        self.recipe(packages.conda("a", {"share/a": ""}))
        self.build()
        home = cluster.give_to_user(self.folder / "home")
        env = {
            "DOUBLE_GPUS": Gpu(mode=3),
            "DOUBLE_STATE": home,
            "B": self.bundle,
            "T": cluster.tfbundle(),
        }
        env["DOUBLE_FAULTS"] = "cuLaunchKernel=slow"

        def login(script, status=0):
            return cluster.slurm().login(script, home, env, status=status)

        self.assertIn("Slurm did not grant", login("srun $B/bin/tfbundle-check", 12).stdout)
        self.assertFalse((home / "opened").exists())
        ranks = login("srun --gres=gpu:1 -n2 $B/bin/tfbundle-run --require-gpu echo ran")
        self.assertEqual(("ran\nran\n", "1\n"), (ranks.stdout, (home / "opened").read_text()))
        login("srun --exclusive --constraint=gpu $B/bin/tfbundle-check")
        for option in ("gres-flags=enforce-binding", "constraint=gpu"):
            login(f"$T emit sbatch $B -o job.sh --sbatch {option} --force")
            login("sbatch -W -o log job.sh true")


class WhatACentreOffers(StoryCase):
    name, gpu = "tf-0.11-cuda8", Gpu("Tesla P100", 60)

    def test_module_load_then_salloc_and_sbatch(self):
        for system in (cluster.LMOD, cluster.MODULES):
            script = f"""
                before=$PATH:$LD_LIBRARY_PATH:$CUDA_HOME
                module use {self.project}/modulefiles; module load {self.name}
                python -c 'import tensorflow'
                salloc --gres=gpu:1 srun python convolution.py
                $T emit sbatch "$BUNDLE" -o job.sh --sbatch constraint=gpu --sbatch cpus-per-task=2
                TFBUNDLE_ALLOW_CPU=1 sbatch -W -o log job.sh srun python convolution.py
                module unload {self.name}
                test "$before" = "$PATH:$LD_LIBRARY_PATH:$CUDA_HOME"
            """
            self.assertTrainedWithTheDriver(self.login(script, system).stdout)
            log = (self.home / "log").read_text()
            self.assertTrainedWithTheDriver(log)
            self.assertProbedTheGpu(log)
            self.assertIn("threads: 2", log)


class JupyterLabInABatchJob(StoryCase):
    name = "tf-2.12-cuda11.8-lab"

    def test_the_printed_tunnel_leads_to_a_lab_that_wants_the_token(self):
        job = self.login("""
            . "$BUNDLE/bin/activate"
            $T emit sbatch "$BUNDLE" --jupyter -o lab.sh
            TFBUNDLE_ALLOW_CPU=1 sbatch --parsable -o log lab.sh --LabApp.extension_manager=readonly
        """).stdout.split()[-1]
        self.addCleanup(self.login, f"scancel {job}")
        log = self.home / "log"
        pattern = r"ssh -N -L (\d+):(\S+):\1 nobody@\S+\n.*\n.*:\1/lab\?token=(\w+)"
        found = cluster.wait_for(
            "the tunnel", lambda: log.exists() and re.search(pattern, log.read_text())
        )
        self.assertProbedTheGpu(log.read_text())
        self.assertEqual(0o600, log.stat().st_mode & 0o777)
        port, node, token = found.groups()

        def ask(query):
            code = "import sys, urllib.request as r; print(r.urlopen(sys.argv[1]).read())"
            command = [self.root / "bin/python", "-c", code, f"http://{node}:{port}/{query}"]
            return run(*cluster.slurm().inside, *command, status=None)

        cluster.wait_for("JupyterLab", lambda: "jupyterlab" in ask(f"lab?token={token}").stdout)
        self.assertIn("convolution.py", ask(f"api/contents?token={token}").stdout)
        self.assertIn("403", ask("api/contents").stderr)

    def test_a_job_lists_the_gpu_that_the_login_node_lacks(self):
        code = (
            "import tensorflow as tf; print('GPUs:', len(tf.config.list_physical_devices('GPU')))"
        )
        script = (
            f'. "$BUNDLE/bin/activate"; python -c "{code}"; srun --gres=gpu:1 python -c "{code}"'
        )
        self.assertEqual("GPUs: 0\nGPUs: 1\n", self.login(script).stdout)

    def test_a_real_client_runs_and_interrupts_the_emitted_kernel(self):
        (self.home / "client.py").write_text(KERNEL_CLIENT)
        output = self.login(
            '$T emit kernel "$BUNDLE" --name mine --install; "$BUNDLE/bin/python" client.py'
        ).stdout
        self.assertSays(output, f"42 {self.root}\n", "KeyboardInterrupt")
