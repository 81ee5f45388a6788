"""The base of every test: a scratch directory, a loopback server and the real tfbundle."""

import hashlib
import json
import re
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from support.machine import BUILD, MACHINE, ROOT, TFBUNDLE  # noqa: F401
from support.server import Server

# A sanitizer's finding must not look like an expected failure.
SANITIZERS = {f"{name}SAN_OPTIONS": "exitcode=99:halt_on_error=1" for name in ("A", "UB", "T")}
SANITIZERS["TSAN_OPTIONS"] += f":suppressions='{ROOT}/tests/support/tsan.supp'"


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return unittest.skipIf(missing, f"not installed: {', '.join(missing)}")


def can_unshare():
    command = ["unshare", "--map-root-user", "--mount", "mount", "-t", "tmpfs", "none", "/mnt"]
    return shutil.which("unshare") and subprocess.run(command, capture_output=True).returncode == 0


needs_mounts = unittest.skipUnless(can_unshare(), "mount namespaces are not allowed here")


def run(*command, status=0, env=None, **options):
    """Runs in a clean environment, and fails the test on any other exit status."""
    variables = {"PATH": "/usr/bin:/bin", **SANITIZERS, **(env or {})}
    variables = {name: str(value) for name, value in variables.items() if value is not None}
    options = {"text": True, "errors": "replace", "timeout": 900, **options}
    result = subprocess.run(
        [str(word) for word in command], env=variables, capture_output=True, **options
    )
    if status is not None and result.returncode != status:
        raise AssertionError(
            f"{command}: status {result.returncode}, not {status}\n{result.stdout}\n{result.stderr}"
        )
    return result


def peak_mib(command, env, **options):
    """Runs a command that must succeed. Returns the peak memory of its own process alone."""
    variables = {name: str(value) for name, value in {**SANITIZERS, **env}.items()}
    peak_kib = 0
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(command, env=variables, stderr=log, **{"stdout": log, **options})
        while process.poll() is None:
            found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            peak_kib = int(found[1]) if found else peak_kib
            time.sleep(0.005)
        log.seek(0)
        if process.returncode or not peak_kib:
            raise AssertionError(f"{command}: status {process.returncode}\n{log.read()}")
    return peak_kib / 1024


def variables_of(text):
    return dict(line.split("=", 1) for line in text.splitlines() if "=" in line)


def manifest_of(bundle):
    return json.loads((bundle / "share/tfbundle/manifest.json").read_text())


def write_locked(path, recipe, entries):
    """Writes a recipe and, without any solver, a lock of these entries."""
    path.write_text(json.dumps({"format": 1, **recipe}))
    merged = json.loads(run(TFBUNDLE, "show", path, "--json").stdout)["recipe"]
    canonical = json.dumps(merged, separators=(",", ":"), ensure_ascii=False).encode()
    lock = {"format": 1, "recipe_sha256": hashlib.sha256(canonical).hexdigest()}
    if MACHINE != "x86_64":
        lock.update(format=3, platform=MACHINE)
    path.with_suffix(".lock.json").write_text(
        json.dumps({**lock, "glibc": "2.17", "files": entries})
    )
    return path


def unless_gone(function, path, failure):
    """A job's watcher removes its own note a moment after the job has ended."""
    if not isinstance(failure[1], FileNotFoundError):
        raise failure[1]


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="tfbundle-test-")).resolve()
        self.addCleanup(shutil.rmtree, self.folder, onerror=unless_gone)
        self.folder.chmod(0o755)
        self.files, self.store, self.bundle = (
            self.folder / name for name in ("files", "store", "out")
        )
        self.files.mkdir()
        self.server = Server(self.files)
        self.addCleanup(self.server.stop)
        self.env = {
            "HOME": self.folder / "home",
            "TFBUNDLE_CACHE": self.store,
            "PATH": self.search_path("/usr/bin:/bin"),
            **self.server.variables(),
        }

    def search_path(self, folders):
        """Spares offline tests the wait for pip's settings. A test of those sets its own PATH."""
        is_quick = self.__module__.startswith("offline.") and shutil.which("pip3", path=folders)
        return f"{ROOT}/tests/doubles/quick_pip:{folders}" if is_quick else folders

    def tfbundle(self, *arguments, env=None, **options):
        options = {"cwd": self.folder, **options}
        return run(TFBUNDLE, *arguments, env={**self.env, **(env or {})}, **options)

    def recipe(self, *packages, take=None, **keys):
        """Offers the packages on the server, and writes lab.json with a lock of them."""
        entries = []
        for package in packages:
            self.server.offer(package)
            url = (
                {"url": f"{self.server.url}/files/{package.file}"} if package.kind == "url" else {}
            )
            entries.append(package.lock_entry(**url))
            if url:
                file = {key: entries[-1][key] for key in ("name", "version", "url", "sha256")}
                keys.setdefault("files", []).append({**file, "take": take or {}})
        return write_locked(self.folder / "lab.json", keys, entries)

    def build(self, *arguments, **options):
        return self.tfbundle(
            "build", "lab.json", "-o", self.bundle, "--no-bytecode", *arguments, **options
        )

    def refuse(self, *words, arguments=(), **options):
        """The build must fail, say each of the words and leave nothing behind."""
        message = self.build(*arguments, status=1, **options).stderr
        self.assertSays(message[message.index("tfbundle: ") :], *words)
        self.assertEqual([], [path.name for path in self.folder.iterdir() if "out" in path.name])
        return message

    def assertSays(self, text, *words):
        for word in words:
            self.assertIn(str(word), text)
