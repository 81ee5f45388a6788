"""Runfiles shaped like NVIDIA's: makeself inside makeself, made by the real makeself."""

import re
import subprocess
import tempfile
from pathlib import Path

from support.packages import Package, Program, tar_bytes

FORMS = ("skip-quoted", "head-literal", "tail")


def in_form(data, form):
    """Rewrites today's header as older versions of makeself stated their length."""
    lines = int(re.search(rb'^skip="(\d+)"', data, re.M)[1])
    *header, payload = data.split(b"\n", lines)
    header = b"\n".join(header) + b"\n"
    if form == "head-literal":
        header = re.sub(rb'(?m)^skip="\d+"', b"", header).replace(b'"$skip"', b"%d" % lines)
    if form == "tail":
        header = re.sub(rb'(?m)^skip="\d+"', b"skip=%d" % (lines + 1), header)
        header = re.sub(rb"(?m)^(filesizes=.*|.*offset=`head.*|.*OLDSKIP.*)$", b":", header)
    return header + payload


def makeself(files, form, compression, marker):
    with tempfile.TemporaryDirectory() as folder:
        tree = Path(folder, "pkg")
        files = {**files, "install.sh": Program(f"#!/bin/sh\ntouch '{marker}'\n")}
        tree.mkdir()
        subprocess.run(["tar", "-x", "-C", tree], input=tar_bytes(files), check=True)
        command = [
            "makeself",
            "--quiet",
            f"--{compression}",
            *("--complevel", "1"),
            "pkg",
            "a.run",
            "CUDA",
            "./install.sh",
        ]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return in_form(Path(folder, "a.run").read_bytes(), form)


def runfile(toolkit, marker, form=FORMS[0], compression="gzip"):
    """Running either layer would create the file `marker`."""
    outer = {
        "run_files/NVIDIA-Linux-x86_64-384.81.run": "#!/bin/sh\nnot makeself\n",
        "run_files/cuda-samples.9.0.176-22781540-linux.run": "#!/bin/sh\nnot makeself\n",
        "run_files/cuda-linux.9.0.176-22781540.run": makeself(toolkit, form, compression, marker),
    }
    data = makeself(outer, form, compression, marker)
    return Package("url", "cuda", "9.0.176", "cuda_9.0.176_384.81_linux-run", data)
