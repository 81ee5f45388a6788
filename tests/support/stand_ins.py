"""Stand-ins for the files that recipes name by URL.

A stand-in for one of NVIDIA's libraries exports, imports and links what the real one of CUDA 9.2 or
cuDNN 7.6 does, under the older name. The lists never come from what TensorFlow imports, which would
prove nothing. Where a real library of the right release is at hand, it takes the stand-in's place.
"""

import gzip
import re
import subprocess
import tempfile
import zipfile
from collections import defaultdict
from pathlib import Path

from support import runfile
from support.packages import Link, Program, library, tar_bytes, wheel

# The CUDA runtime's answer when there is no driver. Nothing here computes anything.
INSUFFICIENT_DRIVER = 35
# cuSOLVER 8.0 and 9.0 call OpenMP without linking it, which 9.2 no longer does. This is the symbol
# that users' errors name (tensorflow/tensorflow#30753, lebedov/scikit-cuda#171).
UNLINKED_IMPORTS = {"libcusolver": ["GOMP_critical_end"]}
LIBRARIES = ("cudart", "cublas", "cufft", "curand", "cusolver", "cusparse", "cupti")


def readelf(option, path):
    return subprocess.check_output(["readelf", "--wide", option, path], text=True)


def imports_of(real):
    """Each symbol that the file must find, with its version or ""."""
    return re.findall(r"GLOBAL +DEFAULT +UND +(\w+)@?([\w.]*)", readelf("--dyn-syms", real))


def linked_by(real):
    """A stub of each library that the file links, with the versioned symbols that it takes."""
    providers, symbols = {}, defaultdict(lambda: defaultdict(list))
    for part in readelf("--version-info", real).split("File: ")[1:]:
        for number in re.findall(r"Name: \S+ +Flags: \w+ +Version: (\d+)", part):
            providers[number] = part.split()[0]
    pattern = r"GLOBAL +DEFAULT +UND +(\w+)@([\w.]+) \((\d+)\)"
    for name, version, number in re.findall(pattern, readelf("--dyn-syms", real)):
        symbols[providers[number]][version].append(name)
    stubs = []
    for soname in re.findall(r"NEEDED.*\[(.*)\]", readelf("--dynamic", real)):
        versions = symbols[soname]
        script = "".join(f"{key} {{ {'; '.join(names)}; }};" for key, names in versions.items())
        source = "".join(f'char s_{n} __asm__("{n}");' for ns in versions.values() for n in ns)
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "versions").write_text(script)
            flags = (f"-Wl,--version-script,{folder}/versions",) if script else ()
            stubs.append(library(soname, flags=flags, source=source))
    return tuple(stubs)


def stand_in(real, soname, without, **results):
    names = re.findall(r"FUNC +GLOBAL +DEFAULT +\d+ +([A-Za-z_]\w+)@@", readelf("--dyn-syms", real))
    assert len(names) > 20, real
    source = "".join(
        f"long {name}(void) {{ return {results.get(name, INSUFFICIENT_DRIVER)}; }}\n"
        for name in names
        if name not in without
    )
    imports = [name for name, _ in imports_of(real)] + UNLINKED_IMPORTS.get(
        soname.split(".")[0], []
    )
    source += "".join(f'__asm__(".data; .quad {name}; .text");\n' for name in imports)
    return library(soname, versioned=True, source=source, links=linked_by(real))


def chain(folder, stem, soname_version, file_version, data):
    return {
        f"{folder}/{stem}.so.{file_version}": Program(data),
        f"{folder}/{stem}.so.{soname_version}": Link(f"{stem}.so.{file_version}"),
        f"{folder}/{stem}.so": Link(f"{stem}.so.{soname_version}"),
    }


def toolkit(models, version, without=(), real=None):
    """The files of a toolkit. `models` is the real CUDA 9.2, and `real` maps names such as "cublas"
    to real files. `without` names symbols, or "libdevice", to leave out."""
    release = version.rsplit(".", 1)[0]
    files = {
        "bin/ptxas": Program("#!/bin/sh\necho a stand-in\n"),
        "lib64/stubs/libcublas.so": library(f"libcublas.so.{release}"),
        "lib64/stubs/libcuda.so": library("libcuda.so.1"),
        "EULA.txt": "a stand-in",
    }
    if "libdevice" not in without:
        name = "libdevice.compute_35.10.bc" if release == "8.0" else "libdevice.10.bc"
        files[f"nvvm/libdevice/{name}"] = (models / "lib/libdevice.10.bc").read_bytes()
    for name in LIBRARIES:
        if real and name in real:
            data = real[name].read_bytes()
        else:
            data = stand_in(models / f"lib/lib{name}.so.9.2", f"lib{name}.so.{release}", without)
        folder = "extras/CUPTI/lib64" if name == "cupti" else "lib64"
        files.update(chain(folder, f"lib{name}", release, version, data))
    return files


def cuda(models, version, marker, form, without, real):
    return runfile.runfile(toolkit(models, version, without, real), marker, form).data


def cudnn(models, version, without, real):
    """`real` is a real library, or None. `without` may name "libcudnn" itself."""
    numbers = version.split(".")
    files = {"cuda/include/cudnn.h": "", "cuda/lib64/libcudnn_static.a": ""}
    if "libcudnn" not in without:
        soname = f"libcudnn.so.{numbers[0]}"
        number = 1000 * int(numbers[0]) + 100 * int(numbers[1]) + int(numbers[2])
        model = models / "lib/libcudnn.so.7"
        data = (
            real.read_bytes() if real else stand_in(model, soname, without, cudnnGetVersion=number)
        )
        files.update(chain("cuda/lib64", "libcudnn", numbers[0], ".".join(numbers[:3]), data))
    return gzip.compress(tar_bytes(files), 1, mtime=0)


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
