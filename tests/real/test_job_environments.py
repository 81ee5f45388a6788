"""The real tf-1.13-cuda10 under a path with accents, in what batch jobs are given."""

import functools

from support import real
from support.case import TFBUNDLE, Case, run
from support.packages import library
from support.users import as_root, identity

# This shows 64 cores, as a large node would.
MANY_CORES = """
int sched_getaffinity(int pid, unsigned long size, unsigned char *mask) {
    for (unsigned long i = 0; i < size; i++) mask[i] = i < 8 ? 255 : 0;
    return 0;
}
long __sysconf(int);
long sysconf(int name) { return name == 83 || name == 84 ? 64 : __sysconf(name); }
"""


@functools.cache
def python():
    real.download("tf-1.13-cuda10")
    bundle = real.scratch() / "josé/tf"
    where = ["--offline", "--from", real.DOWNLOADS, "--cache", real.scratch() / "josé/store"]
    run(TFBUNDLE, "build", "tf-1.13-cuda10", "-o", bundle, "--no-smoke", *where)
    return bundle / "bin/python"


class Jobs(Case):
    def test_no_locale(self):
        script = "import tensorflow as tf; print(tf.Session().run(tf.constant(42)), '\\u2b50')"
        for env in ({}, {"LC_ALL": "C"}):
            self.assertEqual("42 \u2b50\n", run(python(), "-c", script, env=env).stdout)

    @as_root
    def test_a_low_process_limit_on_a_large_node(self):
        (self.folder / "many.so").write_bytes(library("many.so", source=MANY_CORES))
        script = "import numpy, tensorflow; print(numpy.dot([6.0], [7.0]))"
        command = ["prlimit", "--nproc=30", python(), "-c", script]
        env = {"LD_PRELOAD": self.folder / "many.so"}
        self.assertIn("42", run(*command, env=env, **identity(5004)).stdout)
        said = run(*command, env={**env, "OMP_NUM_THREADS": 64}, status=None, **identity(5004))
        self.assertIn("pthread_create", said.stderr)
