"""Has the framework look for GPUs and opens the named libraries, then prints what is mapped."""

import contextlib
import ctypes
import json
import re
import sys

framework, names = sys.argv[1], sys.argv[2:]
gpus = None
if framework == "torch":
    import torch

    # The real CUDA runtime refuses the driver double, so there is no count to check.
    torch.cuda.is_available()
elif framework == "jax":
    import jax

    try:
        gpus = len(jax.devices("cuda"))
    except RuntimeError:
        gpus = None
else:
    import tensorflow as tf

    if hasattr(tf, "config") and hasattr(tf.config.experimental, "list_physical_devices"):
        gpus = len(tf.config.experimental.list_physical_devices("GPU"))

process = "self"
if "_tfbundle_tf1_engine" in sys.modules:
    # The real CUDA runtime refuses the driver double, but the libraries are loaded by then.
    with contextlib.suppress(tf.errors.OpError):
        tf.Session()
    process = sys.modules["_tfbundle_tf1_engine"].current()._process.pid


def mapped(process):
    with open("/proc/{}/maps".format(process)) as maps:
        pattern = r"(?m) (/.*/(?:libcu(?!rl)|libnv|libnccl|libstdc\+\+)[^/\n]*)$"
        return sorted(set(re.findall(pattern, maps.read())))


by_framework = mapped(process)
# The rest are opened at their first use, which needs a real GPU.
for name in names:
    ctypes.CDLL(name)
print(
    json.dumps({"gpus": gpus, "by_framework": by_framework, "paths": by_framework + mapped("self")})
)
