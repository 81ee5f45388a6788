"""A bare Debian root: the essential packages, fetched by apt and only unpacked."""

import functools
import subprocess

from support import real
from support.case import run


@functools.cache
def root():
    listed = run("dpkg-query", "-W", "-f", "${Essential} ${Package}\n").stdout.splitlines()
    essential = [line.split()[1] for line in listed if line.startswith("yes ")]
    folder, packages = real.scratch() / "debian", real.DOWNLOADS / "debian"
    if not packages.exists():
        fetching = real.DOWNLOADS / "debian.part"
        (fetching / "partial").mkdir(parents=True, exist_ok=True)
        options = ["-o", "Dir::State::status=/dev/null", "-o", f"Dir::Cache::archives={fetching}"]
        options += ["-o", "Dir::Cache::pkgcache=", "-o", "APT::Sandbox::User=root"]
        command = ["apt-get", "install", "-yqq", "--download-only", "--no-install-recommends"]
        subprocess.run([*command, *options, *essential], check=True, stdout=subprocess.DEVNULL)
        fetching.rename(packages)
    for package in sorted(packages.glob("*.deb")):
        run("dpkg-deb", "--extract", package, folder)
    return folder
