"""Stand-ins for NVIDIA's CUDA 9.0 runfile and cuDNN 7.3 archive.

Their libraries export what the real CUDA 9.2 and cuDNN 7.6 libraries do, under 9.0's names. The
list never comes from what TensorFlow imports, which would prove nothing.
"""

import re
import subprocess

from support import runfile
from support.packages import Link, Package, Program, library, tar_bytes

# The CUDA runtime's answer when there is no driver. Nothing here computes anything.
INSUFFICIENT_DRIVER = 35


def stand_in(real, soname, without):
    table = subprocess.check_output(["readelf", "--wide", "--dyn-syms", real], text=True)
    names = re.findall(r"FUNC +GLOBAL +DEFAULT +\d+ +([A-Za-z_]\w+)@@", table)
    assert len(names) > 20, real
    source = "".join(
        f"long {name}(void) {{ return {INSUFFICIENT_DRIVER}; }}\n"
        for name in names
        if name not in without
    )
    return library(soname, versioned=True, source=source)


def chain(folder, stem, soname_version, file_version, data):
    return {
        f"{folder}/{stem}.so.{file_version}": Program(data),
        f"{folder}/{stem}.so.{soname_version}": Link(f"{stem}.so.{file_version}"),
        f"{folder}/{stem}.so": Link(f"{stem}.so.{soname_version}"),
    }


def make(real, marker, form, without):
    """`without` names symbols, or "libcudnn" or "libdevice", to leave out."""
    toolkit = {
        "bin/ptxas": Program("#!/bin/sh\necho a stand-in\n"),
        "lib64/stubs/libcublas.so": library("libcublas.so.9.0"),
        "lib64/stubs/libcuda.so": library("libcuda.so.1"),
        "EULA.txt": "a stand-in",
    }
    if "libdevice" not in without:
        toolkit["nvvm/libdevice/libdevice.10.bc"] = (real / "lib/libdevice.10.bc").read_bytes()
    for name in ("cudart", "cublas", "cufft", "curand", "cusolver", "cusparse", "cupti"):
        data = stand_in(real / f"lib/lib{name}.so.9.2", f"lib{name}.so.9.0", without)
        folder = "extras/CUPTI/lib64" if name == "cupti" else "lib64"
        toolkit.update(chain(folder, f"lib{name}", "9.0", "9.0.176", data))

    cudnn = {"cuda/include/cudnn.h": "", "cuda/lib64/libcudnn_static.a": ""}
    if "libcudnn" not in without:
        data = stand_in(real / "lib/libcudnn.so.7", "libcudnn.so.7", without)
        cudnn.update(chain("cuda/lib64", "libcudnn", "7", "7.3.1", data))
    archive = Package(
        "url", "cudnn", "7.3.1.20", "cudnn-9.0-linux-x64-v7.3.1.20.tgz", tar_bytes(cudnn, "gz")
    )
    return {"cuda": runfile.runfile(toolkit, marker, form), "cudnn": archive}
