"""Plays the members of one group. That needs root."""

import os
import shutil
import subprocess
import time
import unittest
from pathlib import Path

from support.case import TFBUNDLE, run

as_root = unittest.skipUnless(os.getuid() == 0, "playing other users needs root")
GROUP, FIRST, SECOND = 4242, 5001, 5002


def identity(user):
    """The options of subprocess that start a program as this member."""
    return {"user": user, "group": user, "extra_groups": [GROUP]} if user else {}


def tfbundle_as(case, user, *arguments, before=(), env=None, **options):
    """Runs a copy of tfbundle, because the checkout may be closed to others."""
    binary = case.folder / "tfbundle"
    if not binary.exists():
        shutil.copy(TFBUNDLE, binary)
    env = {**case.env, **(env or {})}
    return run(*before, binary, *arguments, env=env, cwd=case.folder, **identity(user), **options)


def group_folder(path, mode=0o2775):
    path.mkdir()
    os.chown(path, 0, GROUP)
    path.chmod(mode)
    return path


def start_job(case, *command, user=None, **options):
    """Starts a command that ends by becoming `sleep`, or a copy of it, and waits for that."""
    job = subprocess.Popen(list(map(str, command)), **identity(user), **options)
    case.addCleanup(end_job, job)
    deadline = time.monotonic() + 60
    while not Path(f"/proc/{job.pid}/wchan").read_text().endswith("nanosleep"):
        assert job.poll() is None and time.monotonic() < deadline, f"{command} did not start"
        time.sleep(0.01)
    return job


def end_job(job):
    job.kill()
    job.wait()
