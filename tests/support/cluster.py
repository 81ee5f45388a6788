"""A real Slurm, and an ordinary user.

The daemons listen on every address, so they run in a network namespace that has only loopback. Each
node has its own host name, and its own /etc/ld.so.cache, through which it finds a driver double.
TFBUNDLE_SLURM may name the prefix of another Slurm than the system's.
"""

import atexit
import functools
import os
import pwd
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from support import real
from support.case import TFBUNDLE, run
from support.driver import driver_folder

SITE = Path(os.environ["TFBUNDLE_SITE"])
LMOD = SITE / "lmod/lmod/lmod/init"
MODULES = Path("/usr/share/modules/init")
SLURM = Path(os.environ.get("TFBUNDLE_SLURM", "/usr"))
SEARCHED = [
    f"{SLURM}/bin",
    f"{SLURM}/sbin",
    "/usr/bin",
    "/bin",
    "/usr/sbin",
    f"{SITE}/apptainer/bin",
]
PATH = ":".join(dict.fromkeys(SEARCHED))  # Lmod would drop a repeated entry.
USER = pwd.getpwnam("nobody")
AS_USER = ["setpriv", f"--reuid={USER.pw_uid}", f"--regid={USER.pw_gid}", "--clear-groups"]
DRIVER = "535.104.05"
CONFIG = """ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket={0}/munge.socket
StateSaveLocation={0}/state
SlurmdSpoolDir={0}/spool-%n
SlurmctldPidFile={0}/controller.pid
SlurmdPidFile={0}/%n.pid
# The nodes share one munged, which decodes each credential only once.
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
GresTypes=gpu
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
"""
# These are a node's name, partition, features and driver. The first partition is the default.
ONE_NODE = (("localhost", "all", "gpu", DRIVER),)
SEVERAL_NODES = (
    ("new1", "gpu", "volta", DRIVER),
    ("new2", "gpu", "volta", DRIVER),
    ("old1", "gpu", "kepler", "367.48"),
    ("bare1", "spare", "volta", None),
)


def wait_for(what, condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.3)
    return result


def give_to_user(folder):
    folder.mkdir(parents=True, exist_ok=True)
    os.chown(folder, USER.pw_uid, USER.pw_gid)
    return folder


@functools.cache
def tfbundle():
    """A copy that the user can reach, wherever the checkout is."""
    return shutil.copy(TFBUNDLE, real.scratch())


def as_user(*command, home, env=None, inside=(), **options):
    env = {"PATH": PATH, "HOME": home, "USER": USER.pw_name, **(env or {})}
    return run(*inside, *AS_USER, *command, env=env, **{"cwd": home, **options})


class Slurm:
    def __init__(self, nodes=ONE_NODE, gpus=1, more=""):
        """Each node has `gpus` GPUs, and two cores for each. `more` ends slurm.conf."""
        self.folder = Path(tempfile.mkdtemp(prefix="slurm-", dir=real.scratch()))
        self.folder.chmod(0o755)
        (self.folder / "state").mkdir()
        config, partitions = CONFIG.format(self.folder), {}
        for port, (name, partition, features, _) in enumerate(nodes, 7000):
            config += f"NodeName={name} NodeAddr=127.0.0.1 Port={port} CPUs={2 * gpus} "
            config += f"Gres=gpu:{gpus} Features={features}\n"
            partitions.setdefault(partition, []).append(name)
        for partition, names in partitions.items():
            config += f"PartitionName={partition} Nodes={','.join(names)} "
            config += "Default=YES\n" if partition == nodes[0][1] else "\n"
        (self.folder / "slurm.conf").write_text(config + more)
        (self.folder / "gres.conf").write_text(f"Name=gpu File={self.folder}/gpu[0-{gpus - 1}]\n")
        # Slurm 22.05 needs no cgroups unless it is told to, and does not know this value.
        if "TFBUNDLE_SLURM" in os.environ:
            (self.folder / "cgroup.conf").write_text("CgroupPlugin=disabled\n")
        for number in range(gpus):
            run("mknod", self.folder / f"gpu{number}", "c", 1, 3 + 2 * number)
        self.env = {"PATH": PATH, "SLURM_CONF": self.folder / "slurm.conf"}
        network = "ip link set lo up; ip address add 127.0.0.2/8 dev lo; touch up; exec sleep 1d"
        holder = self.start("network", "unshare", "--net", "sh", "-ec", network)
        wait_for("the network", (self.folder / "up").exists)
        self.inside = ["nsenter", f"--net=/proc/{holder.pid}/ns/net"]

        run("mungekey", "-c", "-k", self.folder / "munge.key", env=self.env)
        files = [f"--{name}-file={self.folder}/munge.{name}" for name in ("key", "pid", "seed")]
        self.start("munge", "munged", "-F", "-f", *files, f"--socket={self.folder}/munge.socket")
        wait_for("munge", (self.folder / "munge.socket").exists)
        self.start("controller", *self.inside, "slurmctld", "-D")
        for name, _, _, driver in nodes:
            (self.folder / f"spool-{name}").mkdir()
            found = [driver_folder(driver)] if driver else []
            run("ldconfig", "-X", "-C", self.folder / f"{name}.cache", *found, env=self.env)
            node = f"hostname {name}; mount --bind {name}.cache /etc/ld.so.cache; "
            # A job that is given no PATH must find the same Slurm.
            node += f"for p in srun scontrol; do mount --bind {SLURM}/bin/$p /usr/bin/$p; done; "
            node += f"exec slurmd -D -N {name}"
            self.start(name, *self.inside, "unshare", "--mount", "--uts", "sh", "-ec", node)
        ask = [*self.inside, "sinfo", "-hN", "-p", ",".join(partitions), "-o", "%t"]
        idle = "idle\n" * len(nodes)
        wait_for("the nodes", lambda: run(*ask, env=self.env, status=None).stdout == idle)

    def start(self, name, *command):
        env = {key: str(value) for key, value in self.env.items()}
        with (self.folder / f"{name}.log").open("w") as log:
            daemon = subprocess.Popen(command, env=env, cwd=self.folder, stdout=log, stderr=log)
        atexit.register(daemon.wait)
        atexit.register(daemon.terminate)
        return daemon

    def login(self, script, home, env=None, **options):
        """Runs a script as the user on the login node."""
        env = {**self.env, **(env or {})}
        return as_user("bash", "-ec", script, home=home, env=env, inside=self.inside, **options)


slurm = functools.cache(Slurm)
