"""Generates libraries, conda packages, wheels and tarballs for the tests."""

import functools
import hashlib
import io
import json
import subprocess
import tarfile
import tempfile
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

from support.machine import SUBDIR

PLACEHOLDER = "/build/env" + "_placehold" * 20


@dataclass
class Link:
    target: str
    hard: bool = False


@dataclass
class Program:
    content: object


@dataclass
class Package:
    kind: str
    name: str
    version: str
    file: str
    data: bytes = field(repr=False)
    depends: tuple = ()

    @property
    def sha256(self):
        return hashlib.sha256(self.data).hexdigest()

    def lock_entry(self, **more):
        entry = {key: getattr(self, key) for key in ("kind", "name", "version", "file", "sha256")}
        if self.kind == "conda":
            entry["subdir"] = SUBDIR
        return {**entry, "size": len(self.data), **more}


def as_bytes(content):
    content = content.content if isinstance(content, Program) else content
    return content.encode() if isinstance(content, str) else content


def tar_bytes(files, compression=""):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:" + compression) as archive:
        for name, content in files.items():
            member = content if isinstance(content, tarfile.TarInfo) else tarfile.TarInfo(name)
            if isinstance(content, Link):
                member.type = tarfile.LNKTYPE if content.hard else tarfile.SYMTYPE
                member.linkname = content.target
            if not member.isreg():
                archive.addfile(member)
                continue
            member.mode = 0o775 if isinstance(content, Program) else 0o664
            member.size = len(as_bytes(content))
            archive.addfile(member, io.BytesIO(as_bytes(content)))
    return out.getvalue()


def zip_bytes(files, compression=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = (0o100755 if isinstance(content, Program) else 0o100644) << 16
            archive.writestr(member, as_bytes(content), compression)
    return out.getvalue()


class Pipe(io.BytesIO):
    def seek(self, *_):
        raise OSError("a pipe cannot seek")


def streamed_zip_bytes(files):
    """Writes a ZIP as if to a pipe, with ZIP64 fields and sizes after each member."""
    out = Pipe()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            with archive.open(name, "w", force_zip64=True) as member:
                member.write(as_bytes(content))
    return out.getvalue()


def conda(name, files, version="1.0", form=".tar.bz2", prefixed=None, depends=(), build="0"):
    """`prefixed` maps paths to "text" or "binary". The metadata comes last in a .tar.bz2."""
    payload = {path: content for path, content in files.items() if not path.startswith("info/")}
    info = {path: content for path, content in files.items() if path.startswith("info/")}
    if "info/has_prefix" not in info:
        paths = [
            {"_path": path, "prefix_placeholder": PLACEHOLDER, "file_mode": mode}
            for path, mode in (prefixed or {}).items()
        ]
        info["info/paths.json"] = json.dumps({"paths": paths, "paths_version": 1})
    stem = f"{name}-{version}-{build}"
    if form == ".tar.bz2":
        data = tar_bytes({**payload, **info}, "bz2")
    else:
        members = {
            f"{part}-{stem}.tar.zst": subprocess.check_output(["zstd"], input=tar_bytes(content))
            for part, content in (("pkg", payload), ("info", info))
        }
        data = zip_bytes({"metadata.json": "{}", **members}, zipfile.ZIP_STORED)
    return Package("conda", name, version, stem + form, data, depends)


def wheel(
    name, files, version="1.0", requires=(), entry_points=None, tag="py3-none-any", python=""
):
    stem = f"{name.replace('-', '_')}-{version}"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\nLicense: MIT\n"
    if python:
        metadata += f"Requires-Python: {python}\n"
    info = {
        "METADATA": metadata + "".join(f"Requires-Dist: {line}\n" for line in requires),
        "WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
        "RECORD": "wrong.py,sha256=wrong,1\n",
    }
    if entry_points:
        info["entry_points.txt"] = entry_points
    members = {**{f"{stem}.dist-info/{key}": value for key, value in info.items()}, **files}
    return Package("wheel", name, version, f"{stem}-{tag}.whl", zip_bytes(members))


def sdist(name, files, version="1.0"):
    members = {f"{name}-{version}/{path}": content for path, content in files.items()}
    return Package("sdist", name, version, f"{name}-{version}.tar.gz", tar_bytes(members, "gz"))


def tarball(name, files, compression="gz"):
    return Package("url", name, "1.0", f"{name}.tar.{compression}", tar_bytes(files, compression))


def python_double(version="3.9.1"):
    """A "Python" that prints how it was started. Bundles of it are built with --no-bytecode."""
    name = "python" + version.rsplit(".", 1)[0]
    script = '#!/bin/sh\nfor word in "$@"; do printf "argument=%s\\n" "$word"; done\n/usr/bin/env\n'
    return conda("python", {f"bin/{name}": Program(script), "bin/python": Link(name)}, version)


@functools.cache
def library(soname, defines=(), calls=(), links=(), versioned=False, flags=(), source=""):
    """A shared library. `links` holds the bytes of the libraries that it is linked against."""
    with tempfile.TemporaryDirectory() as folder:
        text = "".join(f"int {name}(void) {{ return 7; }}\n" for name in defines)
        text += "".join(
            f"int {name}(void); int use_{name}(void) {{ return {name}(); }}\n" for name in calls
        )
        Path(folder, "a.c").write_text(text + source)
        command = ["cc", "-shared", "-fPIC", "-nostdlib", "-o", "a.so", "a.c", *flags]
        command += [f"-Wl,-soname,{soname}", "-Wl,--no-as-needed"]
        if versioned:
            node = soname if versioned is True else versioned
            Path(folder, "a.map").write_text(f"{node} {{ global: *; }};\n")
            command.append("-Wl,--version-script,a.map")
        for number, data in enumerate(links):
            Path(folder, f"{number}.so").write_bytes(data)
            command.append(f"./{number}.so")
        subprocess.run(command, cwd=folder, check=True)
        return Path(folder, "a.so").read_bytes()
