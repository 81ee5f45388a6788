import json
import os
import re

from support.case import run, variables_of
from support.driver import node
from support.shipping import ShippingCase

ODD = 'it\'s "$(touch pwned)" `touch pwned` 100% \\ é'


class Emit(ShippingCase):
    def emit(self, *arguments, **options):
        return self.tfbundle("emit", *arguments, **options)

    def job(self, *arguments, **options):
        return run(self.folder / "job.sh", *arguments, cwd=self.folder, **options)

    def test_a_job_probes_then_runs_its_command_with_text_kept_as_text(self):
        bundle = self.version(where=self.folder / ODD, exclude=["lib/libcublas*"])
        self.emit("sbatch", bundle, "-o", "job.sh", "--name", ODD, "--", "python", ODD, "a\nb")
        result = self.job(env={**node(), "SLURM_CPUS_PER_TASK": 3})
        self.assertSays(result.stdout, f"argument={ODD}\nargument=a\nb\n")
        self.assertIn("Tesla V100", result.stderr)
        found = variables_of(result.stdout)
        self.assertEqual(("3", str(bundle)), (found["OMP_NUM_THREADS"], found["CUDA_HOME"]))
        self.assertEqual("other\n", self.job("echo", "other", env=node()).stdout)
        self.assertEqual("", self.job(env=node("367.48"), status=11).stdout)
        self.assertIn("argument=", self.job(env={**node("367.48"), "TFBUNDLE_ALLOW_CPU": 1}).stdout)
        self.assertFalse((self.folder / "pwned").exists())

    def test_caches_go_to_the_nodes_disk_unless_the_user_has_placed_them(self):
        self.emit("sbatch", self.version(exclude=["lib/libcublas*"]), "-o", "job.sh", "--", "env")
        env = {**node(), "SLURM_TMPDIR": self.files, "TRITON_CACHE_DIR": "/mine"}
        found = variables_of(self.job(env=env).stdout)
        local = self.files / f"tfbundle-{os.getuid()}"
        self.assertEqual(
            ["/mine", f"{local}/inductor"],
            [found[name] for name in ("TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR")],
        )
        self.assertNotIn(str(local), self.job(env={**env, "TFBUNDLE_LOCAL_CACHES": 0}).stdout)

    def test_the_drivers_cache_outlasts_the_job(self):
        self.emit("sbatch", self.version(exclude=["lib/libcublas*"]), "-o", "job.sh", "--", "env")
        scratch, own = self.folder / "scratch", f"tfbundle-{os.getuid()}/cuda"
        scratch.mkdir()
        job = {**node(), "SLURM_TMPDIR": self.files, "SLURM_SUBMIT_DIR": self.folder}
        for env, wanted in (
            ({"HOME": self.folder, "SCRATCH": scratch}, None),
            ({"HOME": self.folder / "not-mounted", "SCRATCH": scratch}, f"{scratch}/{own}"),
            ({}, f"{self.folder}/{own}"),
            ({"CUDA_CACHE_PATH": "/mine"}, "/mine"),
        ):
            found = variables_of(self.job(env={**job, **env}).stdout)
            self.assertEqual(wanted, found.get("CUDA_CACHE_PATH"), env)

    def test_whoever_had_a_jupyter_jobs_log_open_does_not_get_the_token(self):
        bundle = self.version(modules=["jupyterlab"], exclude=["lib/libcublas*"])
        self.emit("sbatch", bundle, "--jupyter", "-o", "job.sh")
        for redirection, names in ((">>a 2>&1", "a"), (">>a 2>>b", "ab")):
            for name in names:
                (self.folder / name).unlink(missing_ok=True)
                (self.folder / name).write_text("earlier\n")
            with (self.folder / "a").open() as other:
                run("sh", "-c", f"./job.sh {redirection}", cwd=self.folder, env=node())
                self.assertNotIn("token", other.read().lower())
            self.assertSays((self.folder / "a").read_text(), "earlier", "lab?token=")
            for name in names:
                self.assertEqual(0o600, (self.folder / name).stat().st_mode & 0o777)

    def test_several_nodes(self):
        bundle = self.version()
        said = self.emit("sbatch", bundle, "--nodes", 4).stdout
        self.assertSays(said, "#SBATCH --nodes=4\n", "srun --kill-on-bad-exit=1")
        for wrong in (["--nodes", 0], ["--nodes", 2, "--jupyter"], ["--launcher", "mpirun"]):
            self.emit("sbatch", bundle, *wrong, status=2)
        self.assertIn("torch", self.emit("sbatch", bundle, "--launcher=torchrun", status=1).stderr)

    def test_sbatch_lines(self):
        bundle = self.version()
        self.assertSays(
            self.emit("sbatch", bundle).stdout, "#SBATCH --gres=gpu:1\n", "--job-name=lab\n"
        )
        options = ["--sbatch", "gpus=2", "--sbatch", "--comment=a b", "--sbatch=exclusive"]
        self.emit("sbatch", bundle, *options, "-o", "job.sh")
        text = (self.folder / "job.sh").read_text()
        self.assertSays(text, "--gpus=2\n", '--comment="a b"\n', "#SBATCH --exclusive\n")
        self.assertNotIn("#SBATCH --gres", text)
        self.assertIn("name the command", self.job(status=None).stderr)
        self.emit("sbatch", bundle, "--sbatch", "time=1\ntouch pwned", status=2)

    def test_only_a_request_for_a_gpu_takes_the_place_of_ours(self):
        bundle = self.version()
        for options, wanted in {
            "gres=lscratch:100": ["lscratch:100,gpu:1"],
            "gres=gpu:a100:2 gres=lscratch:1": ["gpu:a100:2,lscratch:1"],
            "gres=gpu": ["gpu"],
            "gres=shard:1": ["shard:1"],
            "gres=gpumem:10G": ["gpumem:10G,gpu:1"],
            "gres=none": ["gpu:1"],
            "gres-flags=enforce-binding gpu-bind=closest": ["gpu:1"],
            "constraint=gpu80": ["gpu:1"],
            "constraint=gpu|mc": ["gpu:1"],
            "constraint=nogpu": ["gpu:1"],
            "tres-per-task=cpu=4": ["gpu:1"],
            "ntasks-per-gpu=1": ["gpu:1"],
            "ntasks-per-gpu=1 ntasks=8": [],
            "gpus=2": [],
            "gpus-per-node=a100:1": [],
            "tres-per-task=gres/gpu:1": [],
            "tres-per-task=cpu=4,gres/gpu=1": [],
        }.items():
            text = self.emit(
                "sbatch", bundle, *(f"--sbatch={word}" for word in options.split())
            ).stdout
            self.assertEqual(wanted, re.findall("#SBATCH --gres=(.*)", text), options)

    def test_a_modulefile_pins_its_version_and_jobs_and_kernels_follow_current(self):
        self.tfbundle("ship", self.version(modules=["ipykernel"]), "project")
        current = self.folder / "project/lab/current"
        for options in ([], ["--lua"]):
            self.assertIn(
                f'"{current.resolve()}/lib64"', self.emit("modulefile", current, *options).stdout
            )
        self.assertIn(f"bundle={current}\n", self.emit("sbatch", f"{current}/").stdout)
        self.emit("kernel", current, "--install")
        spec = json.loads(
            (self.folder / "home/.local/share/jupyter/kernels/lab/kernel.json").read_text()
        )
        self.assertEqual(f"{current}/bin/tfbundle-run", spec["argv"][0])
        self.assertIn("argument=ipykernel_launcher", run(*spec["argv"], env={"PATH": None}).stdout)

    def test_an_overlay_may_stand_for_its_bundle(self):
        self.tfbundle("overlay", self.version(), "mine")
        self.assertSays(self.emit("kernel", "mine", status=1).stderr, "has no ipykernel", "--with")
        (self.folder / "mine/lib/python3.9/site-packages/ipykernel").mkdir()
        spec = json.loads(self.emit("kernel", "mine").stdout)
        self.assertEqual(
            (f"{self.folder}/mine/bin/tfbundle-run", "mine"),
            (spec["argv"][0], spec["display_name"]),
        )

    def test_an_edited_file_is_not_replaced_unasked(self):
        bundle = self.version()
        for _ in range(2):
            self.emit("modulefile", bundle, "-o", "modules/tf/1.lua")
        path = self.folder / "modules/tf/1.lua"
        self.assertIn("prepend_path(", path.read_text())
        path.write_text("mine")
        self.assertIn("--force", self.emit("modulefile", bundle, "-o", path, status=1).stderr)
        self.assertEqual("mine", path.read_text())
        self.emit("modulefile", bundle, "-o", path, "--force")

    def test_an_unedited_file_is_replaced_whatever_was_asked_for_and_no_edit_goes_unseen(self):
        first, second = (self.version(word, modules=["ipykernel"]) for word in "12")
        for kind, name in (
            ("modulefile", "module"),
            ("modulefile", "module.lua"),
            ("sbatch", "job.sh"),
            ("kernel", "kernel.json"),
        ):
            path = self.folder / name
            path.write_text(self.emit(kind, first).stdout)
            self.emit(kind, second, "-o", path, "--name", "other")
            text = path.read_text()
            self.assertIn(str(second), text)
            for edited in (
                text + "\n",
                text[:-1],
                text[:-2] + " " + text[-2:],
                text.replace(str(second), str(first)),
                text + "\0",
            ):
                path.write_text(edited)
                self.emit(kind, first, "-o", path, status=1)
                self.assertEqual(edited, path.read_text())

    def test_bad_requests(self):
        bundle = self.version()
        self.assertIn("did you mean 'sbatch'", self.emit("sbtach", bundle, status=2).stderr)
        self.assertIn("'emit sbatch'", self.emit("kernel", bundle, "--jupyter", status=2).stderr)
        self.assertIn(
            "--with jupyterlab", self.emit("sbatch", bundle, "--jupyter", status=1).stderr
        )
        self.assertIn(
            "colon", self.emit("modulefile", bundle.rename(self.folder / "a:b"), status=1).stderr
        )
