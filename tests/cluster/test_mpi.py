"""mpi4py under a real srun, with the bundle's own MPI and with the site's."""

from pathlib import Path

from support import cluster
from support.additions import AdditionCase
from support.case import needs

SUM = """from mpi4py import MPI
total = MPI.COMM_WORLD.allreduce(MPI.COMM_WORLD.rank + 1)
if MPI.COMM_WORLD.rank == 0:
    print(total, *{line.split()[-1] for line in open("/proc/self/maps") if "/libmpi" in line})
"""


class Srun(AdditionCase):
    def library_of(self, command):
        """Two ranks must add up, which two lone processes would not. Returns their libraries."""
        home = cluster.give_to_user(self.folder / "job")
        (home / "sum.py").write_text(SUM)
        # This cluster's only network is loopback, which Open MPI passes over unless it is told.
        env = {"B": self.root, "OMPI_MCA_btl_tcp_if_include": "lo"}
        said = cluster.slurm().login(command, home, env, timeout=120).stdout
        total, *libraries = said.split()
        self.assertEqual("3", total, said)
        return {Path(library).parent for library in libraries}

    def test_open_mpi(self):
        self.make(conda=["python=3.11", "openmpi", "mpi4py"], place="moved")
        for start in ("srun --mpi=pmix -n2", "salloc -n2 $B/bin/mpirun --oversubscribe"):
            self.assertEqual({self.root / "lib"}, self.library_of(f"{start} $B/bin/python sum.py"))

    def test_mpich(self):
        self.make(conda=["python=3.11", "mpich", "mpi4py"], place="moved")
        for start in ("srun --mpi=pmi2 -n2", "salloc -n2 $B/bin/mpirun"):
            self.assertEqual({self.root / "lib"}, self.library_of(f"{start} $B/bin/python sum.py"))

    @needs("mpirun.mpich")
    def test_the_sites_mpich(self):
        optional = {"*/mpi4py/MPI.*.so": "the site provides MPI"}
        self.make(
            conda=["python=3.11", "libstdcxx"], pip=["mpi4py"], optional=optional, place="moved"
        )
        # Debian gives MPICH's library another name than everyone else does.
        (self.files / "libmpi.so.12").symlink_to("/usr/lib/x86_64-linux-gnu/libmpich.so.12")
        for start in ("mpirun.mpich -n 2", "srun --mpi=pmi2 -n2"):
            found = self.library_of(f"LD_LIBRARY_PATH={self.files} {start} $B/bin/python sum.py")
            self.assertEqual({Path("/usr/lib/x86_64-linux-gnu")}, found)
