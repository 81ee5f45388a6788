"""A rebuild sees the real Slurm's jobs by their notes alone."""

from support import cluster, faults
from support.case import TFBUNDLE, run
from support.shipping import ShippingCase


class Notes(ShippingCase):
    def rebuild(self, status):
        """tfbundle sees neither the job's processes nor its locks."""
        without_locks = [f"{name}={value}" for name, value in faults.lacking("flock").items()]
        hidden = ["unshare", "-pf", "--mount-proc", "env", *without_locks, TFBUNDLE]
        command = ["build", "lab.json", "-o", self.bundle, "--force", "--no-bytecode"]
        return run(*hidden, *command, env=self.env, cwd=self.folder, status=status).stderr

    def test_a_batch_job_keeps_its_bundle_until_it_ends_even_while_suspended(self):
        slurm, home = cluster.slurm(), cluster.give_to_user(self.folder / "home")
        self.bundle = self.version(where=home / "tf")
        script = "sbatch --parsable --wrap 'tf/bin/tfbundle-run touch started; sleep 600'"
        job = slurm.login(script, home).stdout.strip()
        self.addCleanup(slurm.login, f"scancel {job}", home)
        cluster.wait_for("the job", (home / "started").exists)
        self.assertIn(f"in use by job {job} on", self.rebuild(1))

        run(*slurm.inside, "scontrol", "suspend", job, env=slurm.env)
        self.assertIn(f"in use by job {job} on", self.rebuild(1))

        slurm.login(f"scancel {job}", home)
        cluster.wait_for("its end", lambda: not slurm.login("squeue -h", home).stdout)
        self.rebuild(0)
