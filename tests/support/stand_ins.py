"""Stand-ins for the files that recipes name by address.

NVIDIA's libraries export what the real CUDA 9.2 and cuDNN 7.6 libraries do, under the older names.
The list never comes from what TensorFlow imports, which would prove nothing.
"""

import re
import subprocess
import zipfile

from support import runfile
from support.packages import Link, Program, library, tar_bytes, wheel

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


def cuda(real, version, marker, form, without):
    """`without` names symbols, or "libcudnn" or "libdevice", to leave out."""
    release = version.rsplit(".", 1)[0]
    toolkit = {
        "bin/ptxas": Program("#!/bin/sh\necho a stand-in\n"),
        "lib64/stubs/libcublas.so": library(f"libcublas.so.{release}"),
        "lib64/stubs/libcuda.so": library("libcuda.so.1"),
        "EULA.txt": "a stand-in",
    }
    if "libdevice" not in without:
        name = "libdevice.compute_35.10.bc" if release == "8.0" else "libdevice.10.bc"
        toolkit[f"nvvm/libdevice/{name}"] = (real / "lib/libdevice.10.bc").read_bytes()
    for name in ("cudart", "cublas", "cufft", "curand", "cusolver", "cusparse", "cupti"):
        data = stand_in(real / f"lib/lib{name}.so.9.2", f"lib{name}.so.{release}", without)
        folder = "extras/CUPTI/lib64" if name == "cupti" else "lib64"
        toolkit.update(chain(folder, f"lib{name}", release, version, data))
    return runfile.runfile(toolkit, marker, form).data


def cudnn(real, version, without):
    numbers = version.split(".")
    files = {"cuda/include/cudnn.h": "", "cuda/lib64/libcudnn_static.a": ""}
    if "libcudnn" not in without:
        data = stand_in(real / "lib/libcudnn.so.7", f"libcudnn.so.{numbers[0]}", without)
        files.update(chain("cuda/lib64", "libcudnn", numbers[0], ".".join(numbers[:3]), data))
    return tar_bytes(files, "gz")


def tensorflow_0_11(real_wheel):
    """The code of the real 0.12 wheel, under 0.11's name and requirements."""
    with zipfile.ZipFile(real_wheel) as archive:
        names = [name for name in archive.namelist() if ".dist-info/" not in name]
        files = {name.split("/purelib/")[-1]: archive.read(name) for name in names}
    files = {name: data for name, data in files.items() if ".data/" not in name}
    requires = ["numpy>=1.11", "protobuf==3.0.0", "six>=1.10", "wheel"]
    return wheel("tensorflow", files, "0.11.0", requires, tag="cp35-cp35m-linux_x86_64").data


def swift(program):
    """A toolchain whose `swift` is that program, which like the real one is reached by a link."""
    return tar_bytes(
        {
            "usr/bin/swift-frontend": Program(program),
            "usr/bin/swift": Link("swift-frontend"),
            "usr/bin/swiftc": Link("swift"),
        },
        "gz",
    )
