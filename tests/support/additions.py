"""A recipe that is solved afresh, built, moved, and used by an ordinary user."""

import json
import os

from support import real
from support.case import Case, needs, run

UTILITIES = "sh bash which cat sed grep uname dirname readlink rm mkdir ls env"


@needs("uv", "micromamba")
class AdditionCase(Case):
    def lock(self, **keys):
        path = self.folder / "lab.json"
        path.write_text(json.dumps({"format": 2, **keys}))
        real.lock(path)
        real.download.__wrapped__(path)

    def make(self, *arguments, place="moved here", **keys):
        """The bundle stays writable for its user, so that `verify` shows anything written."""
        if keys:
            self.lock(**keys)
        self.said = self.build("--offline", "--from", real.DOWNLOADS, *arguments, timeout=3600)
        self.root = self.bundle.rename(self.folder / place)
        self.home = self.folder / "home of mine"
        self.home.mkdir(exist_ok=True)
        self.user = real.NOBODY if os.getuid() == 0 else {}
        if self.user:
            run("chown", "-R", "-h", self.user["user"], self.root, self.home)
        self.addCleanup(lambda: self.tfbundle("verify", self.root))

    def move(self, place):
        return self.root.rename(self.folder / place)

    def use(self, *command, env=None, **options):
        env = {"HOME": self.home, "LC_ALL": "C.UTF-8", **(env or {})}
        return run(*command, env=env, cwd=self.home, **self.user, **options)

    def shell(self, script, **options):
        start = 'set -e; . "$0/bin/activate"; '
        return self.use("/bin/bash", "-c", start + script, self.root, **options)

    def python(self, code, **options):
        """Runs without activation, and from a file, which some compilers of Python need."""
        (self.home / "work.py").write_text(code)
        return self.use(self.root / "bin/python", "work.py", **options)

    def without_compilers(self):
        """A PATH with the host's shell and utilities, and nothing that compiles or links."""
        folder = self.folder / "utilities"
        folder.mkdir()
        for name in UTILITIES.split():
            (folder / name).symlink_to(f"/usr/bin/{name}")
        return {"PATH": folder}
