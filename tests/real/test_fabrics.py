"""The real NCCL 2.12 chooses a network, on doubles of the driver, the cards and their libraries."""

import json

from support import fabrics, packages, real
from support.case import needs_mounts, run
from support.driver import node
from support.fabrics import EFA, ETHERNET, INFINIBAND, ROCE, SLINGSHOT

from real.test_python import PythonCase

NCCL = real.PARTS / "nccl.json"
JOB = {"SLURM_JOB_ID": 1, "SLURM_JOB_NUM_NODES": 2, "CUDA_VISIBLE_DEVICES": 0}
ASK = "import ctypes; ctypes.CDLL('libnccl.so.2').ncclGetUniqueId(ctypes.create_string_buffer(128))"
LIST_DRIVERS = """
import ctypes
ctypes.CDLL("libibverbs.so.1").ibv_get_device_list(None)
print(open("/proc/self/maps").read())
"""
VERBS_DEVICE = (
    "mkdir -p /sys/class/infiniband_verbs/uverbs0; cd /sys/class/infiniband_verbs; "
    "echo 6 >abi_version; echo 1 >uverbs0/abi_version; echo mlx5_0 >uverbs0/ibdev; "
    ": >/dev/infiniband/uverbs0; echo 0:0 >uverbs0/dev; cd -"
)


@needs_mounts
class NcclCase(PythonCase):
    def make(self, *more, names=()):
        real.download(NCCL)
        for file in real.shown(NCCL)["files"]:
            if file["name"] in ("nccl", "nvidia-cuda-runtime-cu11", *names):
                data = (real.DOWNLOADS / file["file"]).read_bytes()
                more += (
                    packages.Package(*map(file.get, ("kind", "name", "version", "file")), data),
                )
        self.recipe(
            *more,
            optional={
                "*/bin/*": "no program of rdma-core is used",
                "sbin/*": "nor these",
                "lib/udev/*": "nor these",
            },
        )
        self.build()

    def environment(self, *folders, **more):
        env = node()
        env["LD_LIBRARY_PATH"] = ":".join(map(str, [*folders, env["LD_LIBRARY_PATH"]]))
        return {**env, "NCCL_SOCKET_IFNAME": "lo", **more}

    def probe(self, fabric, env, status=0):
        command = fabrics.on(fabric, self.bundle / "bin/tfbundle-check", "--json")
        return json.loads(run(*command, env=env, status=status).stdout)["network"]

    def start(self, fabric, env, status):
        command = [self.bundle / "bin/tfbundle-run", "--require-gpu", "echo", "started"]
        result = run(*fabrics.on(fabric, *command), env=env, status=status)
        self.assertEqual(status == 0, "started" in result.stdout)
        return result.stderr


class Choice(NcclCase):
    def test_the_probe_and_python_get_the_hosts_library_and_the_sites_plug_in(self):
        self.make()
        verbs, plug_in = fabrics.verbs(self.folder / "v"), fabrics.plug_in(self.folder / "p")
        named = fabrics.plug_in(self.folder / "n", "libnccl-net-ofi.so")
        for fabric, name, env, used in (
            (ETHERNET, None, self.environment(verbs), "Socket"),
            (ROCE, None, self.environment(verbs), "IB"),
            (INFINIBAND, "InfiniBand", self.environment(verbs), "IB"),
            (SLINGSHOT, "Slingshot", self.environment(plug_in), "AWS Libfabric"),
            (EFA, "EFA", self.environment(named, NCCL_NET_PLUGIN="ofi"), "AWS Libfabric"),
        ):
            found = self.probe(fabric, {**env, **JOB})
            self.assertEqual((name, used), (found["fabric"], found["nccl"]))
            command = [self.bundle / "bin/tfbundle-run", "python", "-c", ASK]
            said = run(*fabrics.on(fabric, *command), env={**env, "NCCL_DEBUG": "INFO"}).stdout
            self.assertIn(f"Using network {used}\n", said)

    def test_a_job_on_several_nodes_stops_with_the_cause_unless_tcp_is_allowed(self):
        self.make(packages.conda("libfabric1", {"lib/libfabric.so.1": packages.library("f")}))
        verbs, broken = fabrics.verbs(self.folder / "v"), self.folder / "b"
        broken.mkdir()
        for name in ("libibverbs.so", "libibverbs.so.1", "libnccl-net.so"):
            (broken / name).write_bytes(packages.library(name, links=(packages.library("gone"),)))
        (self.folder / "nccl.conf").write_text("NCCL_IB_DISABLE=1\nNCCL_DEBUG_FILE=/dev/null\n")
        settings = f"{INFINIBAND}; mount -t tmpfs none /etc; cp {self.folder}/nccl.conf /etc"
        for fabric, env, *words in (
            (INFINIBAND, self.environment(broken), "gone: cannot open", "rdma-core"),
            (settings, self.environment(verbs), "NCCL_IB_DISABLE is 1", "nccl.conf"),
            (INFINIBAND, self.environment(verbs, NCCL_IB_HCA="mlx4_7"), "set to mlx4_7"),
            (fabrics.INFINIBAND_WITHOUT_DEVICES, self.environment(verbs), "/dev/infiniband is"),
            (SLINGSHOT, self.environment(), "Slingshot", "aws-ofi-nccl", "LD_PRELOAD"),
            (EFA, self.environment(broken), "EFA", "no working plug-in"),
        ):
            self.assertSays(self.start(fabric, {**env, **JOB}, 19), *words, "TFBUNDLE_ALLOW_TCP=1")
            self.start(fabric, {**env, **JOB, "TFBUNDLE_ALLOW_TCP": 1}, 0)
        env = {**self.environment(), **JOB}
        self.start(SLINGSHOT, {**env, "TFBUNDLE_ALLOW_CPU": 1}, 19)
        self.assertIn("=Socket", self.start(SLINGSHOT, {**env, "NCCL_NET": "AWS Libfabric"}, 19))
        self.start(SLINGSHOT, {**env, "NCCL_NET": "Socket"}, 0)
        self.start(SLINGSHOT, {**env, "SLURM_JOB_NUM_NODES": 1}, 0)
        self.start(ROCE, env, 0)
        said = run(
            *fabrics.on(SLINGSHOT, self.bundle / "bin/tfbundle-check"), env=self.environment()
        )
        self.assertIn("NCCL will use TCP, and not this node's Slingshot", said.stdout)

        (self.folder / "one").write_text("a\na\n")
        (self.folder / "two").write_text("a\na\nb\n")
        for status, job in (
            (0, {"PBS_JOBID": 1, "PBS_NODEFILE": self.folder / "one"}),
            (19, {"PBS_JOBID": 1, "PBS_NODEFILE": self.folder / "two"}),
            (0, {"LSB_JOBID": 1, "LSB_MCPU_HOSTS": "a 4 "}),
            (19, {"LSB_JOBID": 1, "LSB_MCPU_HOSTS": "a 4 b 4 "}),
            (19, {"JOB_ID": 1, "SGE_ROOT": "/", "NHOSTS": 2}),
        ):
            self.start(SLINGSHOT, self.environment(CUDA_VISIBLE_DEVICES=0, **job), status)


class RealVerbs(NcclCase):
    """The real rdma-core finds no card here. That it loads its driver for one is what counts."""

    def test_a_bundles_own_copy_finds_its_drivers(self):
        self.make(names=("rdma-core", "libnl"))
        command = [self.bundle / "bin/python", "-c", LIST_DRIVERS]
        result = run(*fabrics.on(f"{INFINIBAND}; {VERBS_DEVICE}", *command))
        self.assertIn(f"{self.bundle}/lib/libmlx5.so", result.stdout)

    def test_an_image_has_it_and_another_base_is_warned_of(self):
        self.make()
        real.download("base")
        self.tfbundle("export", self.bundle, "-o", "a.sif", "--from", real.DOWNLOADS, "--offline")
        start = (self.folder / "a.sif").read_bytes().index(b"hsqs")
        run("unsquashfs", "-q", "-o", start, "-d", "root", "a.sif", cwd=self.folder)
        enter = "; ".join(f"mount --rbind /{name} root/{name}" for name in ("proc", "sys", "dev"))
        command = ["/usr/sbin/chroot", "root", "/tfbundle/bin/python", "-c", LIST_DRIVERS]
        inside = fabrics.on(f"{INFINIBAND}; {VERBS_DEVICE}; {enter}", *command)
        self.assertIn("/usr/lib/libmlx5.so", run(*inside, cwd=self.folder).stdout)

        for name in ("usr/lib64/libibverbs.so.1", "usr/lib/libibverbs.so.1"):
            (self.folder / "root" / name).unlink()
        run("rm", "-r", "root/tfbundle", "root/tfbundle-overlay", cwd=self.folder)
        said = self.tfbundle("export", self.bundle, "-o", "b.sif", "--base", "root").stderr
        self.assertSays(said, "InfiniBand", "rdma-core")
