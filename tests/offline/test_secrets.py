"""No password or token reaches a recipe, a lock, a manifest, a bundle or a message."""

import hashlib
import json
import os
from urllib.parse import urlsplit

from support import packages
from support.case import needs_mounts, write_locked
from support.packages import wheel
from support.server import Handler, Server
from support.users import tfbundle_as

from offline.test_projects import ProjectCase

SECRET = "hunter2"
WHEEL = wheel("own", {"own.py": ""})


class Guarded(Handler):
    """Serves only those whose URL holds the secret."""

    def do_GET(self):
        if SECRET not in self.path:
            return self.answer(401)
        self.path = self.path.replace(f"/t/{SECRET}", "")
        return super().do_GET()

    do_HEAD = do_GET


class SecretCase(ProjectCase):
    def setUp(self):
        super().setUp()
        (self.files / "guarded").mkdir()
        self.guarded = Server(self.files / "guarded")
        self.guarded.RequestHandlerClass = Guarded
        self.addCleanup(self.guarded.stop)
        self.guarded.offer(WHEEL)
        self.host = urlsplit(self.guarded.url).netloc
        self.address = f"{self.guarded.url}/files/{WHEEL.file}"

    def tfbundle(self, *arguments, **options):
        result = super().tfbundle(*arguments, **options)
        self.assertNotIn(SECRET, result.stdout + result.stderr)
        return result

    def holders(self):
        """The files that hold the secret, apart from the project's own and the solvers' caches."""
        return {
            str(path.relative_to(self.folder))
            for path in self.folder.rglob("*")
            if path.is_file()
            and not {self.project, self.store / "solver"} & set(path.parents)
            and SECRET.encode() in path.read_bytes()
        }

    def build_project(self, *arguments, **options):
        words = ["--no-framework", "--no-bytecode", "--json", *arguments]
        return self.tfbundle("build", "paper", *words, **options)

    def assertInstalled(self, bundle="paper-bundle"):
        self.assertTrue(list((self.folder / bundle).glob("lib/*/site-packages/own.py")))


class Inputs(SecretCase):
    def test_no_line_of_a_requirements_file_is_repeated_with_its_secret(self):
        host, file = self.host, WHEEL.file
        for line in (
            f"--trusted-host me:{SECRET}@{host}",
            f"--trusted-host {SECRET}@{host}",
            f"--extra-index-url http://{host}/t/{SECRET}/simple",
            f"-f http://{host}/wheels?key={SECRET}",
            f"-f me:{SECRET}@{host}/wheels",
            f"-r http://{host}/r.txt?token={SECRET}",
            f"beta --proxy me:{SECRET}@{host}",
            f"http://me:{SECRET}@{host}/{file}",
            f"http://{host}/{file}#{SECRET}",
            f"own @ http://{host}/{file}?X-Amz-Signature={SECRET}&X-Amz-Expires=600",
            f"own @ git+http://me:{SECRET}/x@{host}/own.git@v1",
            f"own @ git+http://me:x/{SECRET}@{host}/own.git",
            f"-e git+http://{host}/own.git?token={SECRET}#egg=own",
            f"own @ git+ssh://me:{SECRET}@{host}/own.git",
            f"own @ hg+http://me:{SECRET}@{host}/own",
            f"own @@ http://me:{SECRET}@{host}/own",
            f"http://{host}/t/{SECRET}/lab/linux-64/a-1-0.conda",
        ):
            with self.subTest(line):
                self.write({"requirements.txt": f"alpha\n{line}\n"})
                words = ["-r", "paper/requirements.txt", "--no-framework", "--offline", "--force"]
                self.tfbundle("new", "lab", *words, "--json", status=None)
                self.assertEqual(set(), self.holders())

    def test_nor_is_a_channel_or_a_mistyped_argument(self):
        channel = f"{self.guarded.url}/t/{SECRET}/lab"
        self.write({"e.yml": f"channels: ['{channel}']\ndependencies: ['{channel}::a']\n"})
        said = self.tfbundle("new", "lab", "-f", "paper/e.yml", "--no-framework", "--offline")
        self.assertIn("/t/***/lab", said.stderr)
        address = f"http://me:{SECRET}@{self.host}/a?token={SECRET}"
        for words in (["build", address], ["verify", address], [address], ["list", address]):
            self.assertIn("***", self.tfbundle(*words, "--json", status=None).stderr)

    def test_a_token_serves_the_command_that_read_it_and_mirrors_serve_later_ones(self):
        self.write({"requirements.txt": f"{self.address}?token={SECRET}"})
        self.assertIn('under "mirrors"', self.build_project().stderr)
        self.assertInstalled()
        self.assertEqual(set(), self.holders())

        again = ["fetch", "paper-bundle.json", "-o", "fetched", "--cache", "other"]
        self.assertSays(self.tfbundle(*again, status=1).stderr, "HTTP 401", '"mirrors"')
        mirrors = {"mirrors": {self.address: f"{self.address}?token={SECRET}"}}
        self.write({"home/.config/tfbundle/config.json": json.dumps(mirrors)}, self.folder)
        self.tfbundle(*again)

    def test_an_index_with_a_token_is_solved_from(self):
        self.write({"requirements.txt": f"-i {self.guarded.url}/t/{SECRET}/simple\nown\n"})
        self.build_project()
        self.assertInstalled()
        lock = (self.folder / "paper-bundle.lock.json").read_text()
        self.assertIn(f'"index": "{self.guarded.url}/simple"', lock)
        self.assertEqual(set(), self.holders())

    def test_the_options_that_a_recipe_recalls_hold_none(self):
        self.write({"requirements.txt": "alpha"})
        self.env["LAB_TOKEN"] = SECRET
        words = ["--with", f"{self.guarded.url}/{SECRET}/{WHEEL.file}"]
        words += ["--with", f"beta --trusted-host me:{SECRET}@{self.host}"]
        for arguments in (words, []):
            self.build_project(*arguments)
            self.assertInstalled()
            self.assertEqual(set(), self.holders())

    def test_add_writes_none(self):
        self.lock(conda=["python"])
        self.tfbundle("add", "lab.json", f"{self.address}?token={SECRET}", "--json")
        self.build()
        self.assertInstalled("out")
        self.assertEqual(set(), self.holders())

    def test_a_repository_that_another_requires_is_locked_without_its_password(self):
        address = "http://git.invalid/"
        for name, needs in (
            ("inner", []),
            ("outer", [f"inner @ git+http://me:a/{SECRET}@git.invalid/inner"]),
        ):
            project = f'[project]\nname = "{name}"\nversion = "1"\ndependencies = {needs}\n'
            self.write({"pyproject.toml": project}, self.project / name)
            self.commit(self.project / name)
        self.git(self.folder, "config", "--global", f"url.{self.project}/.insteadOf", address)
        outer = {"name": "outer", "version": "1", "git": f"{address}outer"}
        files = self.lock(conda=["python=3.12"], files=[outer], format=2)
        self.assertEqual(f"{address}inner", files["inner"]["git"])
        self.assertNotIn("lab.lock.json", self.holders())


class TypedRecipes(SecretCase):
    def setUp(self):
        super().setUp()
        self.file = {"name": "own", "version": "1.0", "url": f"{self.address}?token={SECRET}"}

    def test_the_token_stays_in_the_recipe_alone(self):
        self.lock(conda=["python"], files=[self.file])
        self.assertIn("keep that file private", self.said.stderr)
        self.build("--cache", "other")
        self.assertInstalled("out")
        self.tfbundle("show", "lab.json", "--json")
        self.assertEqual({"lab.json"}, self.holders())

    def test_an_old_lock_with_the_token_still_builds_and_locking_cleans_it(self):
        python = packages.python_double("3.12.1")
        entries = [python.lock_entry(), WHEEL.lock_entry(kind="url", url=self.file["url"])]
        keys = {"conda": ["python"], "files": [self.file]}
        write_locked(self.folder / "lab.json", keys, entries)
        lock = json.loads((self.folder / "lab.lock.json").read_text())
        typed = json.dumps({"format": 1, "glibc": "2.17", **keys}, separators=",:")
        lock["recipe_sha256"] = hashlib.sha256(typed.encode()).hexdigest()
        (self.folder / "lab.lock.json").write_text(json.dumps(lock))
        self.build()
        self.assertInstalled("out")
        self.assertEqual({"lab.json", "lab.lock.json"}, self.holders())
        self.tfbundle("build", "out", "-o", "again", "--no-bytecode", "--offline")
        self.tfbundle("lock", "lab.json")
        self.assertEqual({"lab.json"}, self.holders())


class Tools(SecretCase):
    def test_what_the_solvers_say_of_a_mirror_is_redacted(self):
        for variable, keys in (("CONDA", {}), ("PYPI", {"pip": ["nonesuch"]})):
            address = f"{self.server.url}/t/{SECRET}/absent".replace("://", f"://me:{SECRET}@")
            self.env.update(self.server.variables(), **{f"TFBUNDLE_{variable}_URL": address})
            self.server.faults["repodata.json"] = [lambda h: h.answer(403)] * 9 * (not keys)
            self.server.faults["nonesuch"] = [lambda h: h.answer(400)] * 9
            self.assertIn("/t/***", self.lock("--json", conda=["python"], status=1, **keys))

    @needs_mounts
    def test_a_redacted_failure_keeps_the_remedy_for_its_cause(self):
        self.offer(wheel("large", {"large.bin": os.urandom(3 << 20)}))
        recipe = {"format": 1, "conda": ["python=3.12"], "pip": ["large"]}
        (self.folder / "lab.json").write_text(json.dumps(recipe))
        (self.store / "downloads").mkdir(parents=True)
        script = 'mount -t tmpfs -o size=1m none store/downloads; exec "$@"'
        before = ("unshare", "--map-root-user", "--mount", "sh", "-ec", script, "sh")
        said = tfbundle_as(self, None, "lock", "lab.json", before=before, status=1)
        self.assertIn("out of space or inodes", said.stderr)
