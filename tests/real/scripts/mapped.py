"""Has TensorFlow look for GPUs, then prints the GPU libraries that the process has mapped."""

import ctypes
import json
import re

import tensorflow as tf

gpus = None
if hasattr(tf, "config") and hasattr(tf.config, "list_physical_devices"):
    gpus = len(tf.config.list_physical_devices("GPU"))
    # cuDNN opens its parts by name at first use, which needs a real GPU.
    ctypes.CDLL("libcudnn_cnn_train.so.8")
with open("/proc/self/maps") as maps:
    paths = set(re.findall(r"(?m) (/.*/(?:libcu|libnv|libstdc\+\+)[^/\n]*)$", maps.read()))
print(json.dumps({"gpus": gpus, "paths": sorted(paths)}))
