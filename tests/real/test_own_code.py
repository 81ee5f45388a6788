"""With a real Python and git, a project runs from its directory, and only its wheel is kept."""

import base64
import hashlib
import json
import lzma
import os
import shutil
import tarfile
import zipfile

from support.case import ROOT, manifest_of, needs, run, write_locked
from support.packages import as_bytes, conda, wheel

from real.test_own_packages import SolvableCase

SETUP = """import setuptools
open("src/paper/stamp.py", "w").write("V = 'made'")
open("src/single.py", "a").write("  # The build was here.")
setuptools.setup(
    name="paper", version="1.0", package_dir={"": "src"}, packages=["paper", "paper.nets"],
    py_modules=["single"], package_data={"paper": ["*.dat", "*.log"]}, install_requires=["q"],
    entry_points={"console_scripts": ["paper = paper:main"]},
)
"""
FILES = {
    "setup.py": SETUP,
    ".gitignore": "*_pb2.py\n/runs\n",
    "src/paper/__init__.py": "V = 1\ndef main(): print(V)\n",
    "src/paper/old.py": "V = 1",
    "src/paper/nets/__init__.py": "",
    "src/single.py": "V = 1",
}
SECRET = b"made-up-secret"


@needs("uv", "micromamba", "git")
class OwnCodeCase(SolvableCase):
    def setUp(self):
        super().setUp()
        self.project = self.folder / "my paper"
        self.write(FILES)
        self.solvable()
        for name in "qr":
            self.server.offer(wheel(name, {f"{name}.py": "V = 5"}))
        self.addCleanup(run, "chmod", "-R", "u+w", self.folder)

    def write(self, files):
        for name, content in files.items():
            (self.project / name).parent.mkdir(parents=True, exist_ok=True)
            (self.project / name).write_bytes(as_bytes(content))

    def commit(self):
        git = ["git", "-C", self.project, "-c", "user.name=t", "-c", "user.email=t@t.invalid"]
        for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "all"]):
            run(*git, *words)
        return run(*git, "rev-parse", "HEAD").stdout.strip()

    def lock(self):
        files = [{"name": "paper", "version": "1.0", "folder": self.project.name}]
        recipe = {"format": 2, "conda": ["python"], "files": files}
        (self.folder / "lab.json").write_text(json.dumps(recipe))
        self.tfbundle("lock", "lab.json")

    def python(self, code, bundle=None, **options):
        return run((bundle or self.bundle) / "bin/python", "-c", code, **options)

    def value(self, module, bundle=None, **options):
        return self.python(f"import {module} as m; print(m.V)", bundle, **options).stdout.strip()

    def holders(self, text, *places):
        """The small files that hold this text, as it is or in a wheel."""
        found = []
        for path in (path for place in places for path in (place, *place.rglob("*"))):
            if not path.is_file() or "solver" in path.parts or path.stat().st_size > 1 << 20:
                continue
            data = path.read_bytes()
            if path.suffix == ".whl":
                with zipfile.ZipFile(path) as archive:
                    data = b"".join(map(archive.read, archive.namelist()))
            if text in data:
                found.append(path)
        return found


class Edits(OwnCodeCase):
    def test_the_projects_command_replaces_that_of_a_dependency(self):
        self.server.offer(
            wheel("q", {"q.py": ""}, "2.0", entry_points="[console_scripts]\npaper = q:f")
        )
        self.lock()
        self.assertIn("its command paper takes the place of q's", self.build().stderr)
        self.assertEqual("1\n", run(self.bundle / "bin/paper").stdout)
        self.tfbundle("verify", self.bundle)

    def test_the_folder_runs_and_the_bundle_supplies_only_what_was_made(self):
        self.write({"backup/paper/__init__.py": FILES["src/paper/__init__.py"]})
        self.lock()
        self.tfbundle("build", "lab.json", "-o", self.bundle)
        self.assertFalse((self.project / "src/paper/stamp.py").exists())
        self.write({"src/paper/__init__.py": "V = 22\ndef main(): print(V)\n"})
        self.write({"src/single.py": "V = 22", "src/paper/nets/new.py": "V = 22"})
        (self.project / "src/paper/old.py").unlink()
        self.assertEqual("22\n", run(self.bundle / "bin/paper").stdout)
        values = [self.value(name) for name in ("single", "paper.nets.new", "paper.stamp")]
        self.assertEqual(["22", "22", "made"], values)
        self.assertIn("No module named", self.python("import paper.old", status=1).stderr)
        self.assertEqual("1", self.value("paper", cwd=self.project / "backup"))
        self.tfbundle("overlay", self.bundle, "mine")
        self.assertEqual("22", self.value("paper", self.folder / "mine"))

        (self.bundle / "lib/python3.6/site-packages/paper/old.py").unlink()
        self.tfbundle("verify", self.bundle, "--repair")
        self.assertEqual("22", self.value("paper"))

        self.project.rename(self.folder / "away")
        said = self.python("import paper.old, single; print(paper.V, single.V)")
        self.assertEqual("1 1\n", said.stdout)
        [line] = said.stderr.splitlines()
        self.assertSays(line, self.project, "the bundle's copy runs")

    def test_a_package_that_setup_py_misnames_and_a_file_that_its_build_makes(self):
        script = "import setuptools\nopen('flat/table.bin', 'w').write('made')\n"
        script += "setuptools.setup(name='paper', version='1.0', py_modules=['flat'], "
        script += "package_data={'flat': ['*.bin']})"
        reader = "import os\nV = open(os.path.dirname(__file__) + '/table.bin').read()"
        self.write({"setup.py": script, "flat/deep/a.py": "V = 1", "flat/reader.py": reader})
        self.write({"flat/settings.yaml": "", "flat/runs/a.py": "", ".gitignore": "runs/"})
        self.commit()
        self.lock()
        self.assertSays(self.build().stderr, "lacks 1 file", "flat/settings.yaml")
        self.assertEqual([], list(self.bundle.rglob("runs")))
        self.write({"flat/deep/a.py": "V = 22", "flat/reader.py": reader + " * 2"})
        self.assertEqual(
            ["22", "mademade"], [self.value(f"flat.{n}") for n in ("deep.a", "reader")]
        )

    def test_a_new_requirement_stops_the_build_until_it_is_locked(self):
        self.lock()
        self.write({"setup.py": SETUP.replace('["q"]', '["q", "r>0.5"]')})
        self.refuse("paper requires r>0.5", "tfbundle lock lab.json")
        self.tfbundle("lock", "lab.json")
        self.build()
        self.assertEqual("5", self.value("r"))

    def test_up_to_date_follows_the_code_and_not_a_jobs_output(self):
        for name in ("libstdcxx", "tzdata"):
            self.server.offer(conda(name, {f"share/{name}": ""}))
        # A project's recipe takes setuptools from the index, so conda's is offered as a wheel.
        self.tfbundle("build", "lab.json", "-o", "plain", "--no-bytecode")
        site = self.folder / "plain/lib/python3.6/site-packages"
        paths = [
            path
            for top in ("setuptools", "pkg_resources", "_distutils_hack")
            for path in (site / top).rglob("*")
        ]
        files = {str(p.relative_to(site)): p.read_bytes() for p in paths if p.is_file()}
        [commands] = site.glob("setuptools-*/entry_points.txt")
        self.server.offer(wheel("setuptools", files, "58.0.4", entry_points=commands.read_text()))
        self.commit()
        command = ["build", self.project, "-o", self.bundle, "--no-framework", "--no-bytecode"]
        self.tfbundle(*command, "--python", "3.6")
        command.append("--offline")
        self.write({"slurm-7.out": "", "results.csv": "", "runs/1/train.py": ""})
        self.assertIn("up to date", self.tfbundle(*command).stdout)
        self.write({"src/paper/weights.dat": "new"})
        self.assertIn("Built", self.tfbundle(*command).stdout)
        self.assertIn("Built", self.tfbundle(*command, "--no-editable").stdout)
        self.write({"src/single.py": "V = 22"})
        self.assertEqual("1", self.value("single"))
        self.tfbundle(*command, "--no-editable")
        self.assertEqual("22", self.value("single"))
        self.assertEqual([], list(self.folder.glob("out.added*")))


class Copies(OwnCodeCase):
    def test_the_wheel_is_whole_and_nothing_else_of_the_folder_is_kept(self):
        self.write({"src/paper/big.dat": bytes(33 << 20), "src/paper/sample.log": "x"})
        self.write({"build/lib/paper/deleted.py": ""})
        (self.project / ".gitignore").write_text("*_pb2.py\n/build\n/images\n")
        commit = self.commit()
        self.write({"src/paper/wire_pb2.py": "V = 3"})
        self.write(dict.fromkeys((".env", ".ssh/id_rsa", "a.csv", "src/paper/.k.dat"), SECRET))
        self.write({f"images/{number}.png": "" for number in range(2100)})
        self.lock()
        before = sorted(self.project.rglob("*"))
        self.build()
        self.assertEqual(before, sorted(self.project.rglob("*")))
        places = (self.bundle, self.store, self.folder / "lab.lock.json")
        self.assertEqual([], self.holders(SECRET, *places))
        [row] = manifest_of(self.bundle)["projects"]
        self.assertEqual((commit, False), (row["commit"], row["changed"]))
        self.assertEqual(
            [self.bundle / "share/tfbundle/edited"], self.holders(bytes(self.project), self.bundle)
        )

        shutil.rmtree(self.project)
        shutil.rmtree(self.store)
        self.tfbundle("build", self.bundle, "-o", "again", "--no-bytecode")
        again = self.folder / "again"
        self.assertEqual(manifest_of(self.bundle)["files"], manifest_of(again)["files"])
        self.assertEqual([row], manifest_of(again)["projects"])
        self.assertEqual("3", self.value("paper.wire_pb2", again))
        names = os.listdir(again / "lib/python3.6/site-packages/paper")
        self.assertLessEqual({"big.dat", "sample.log"}, set(names))
        self.assertNotIn("deleted.py", names)
        self.tfbundle("build", again, "-o", "more", "--no-bytecode", "--with", "r")
        self.assertEqual("5", self.value("q", self.folder / "more"))

        with (again / "share/tfbundle/packages/paper.whl").open("ab") as file:
            file.write(b"damage")
        said = self.tfbundle("build", again, "-o", "no", status=1).stderr
        self.assertIn("differs from the manifest", said)

    def test_what_is_shipped_or_exported_is_a_copy_as_new_as_the_folder(self):
        self.commit()
        self.lock()
        self.build()
        current = self.folder / "site/lab/current"
        self.assertNotIn("fresh copy", self.tfbundle("ship", self.bundle, "site").stderr)
        self.write({"src/single.py": "V = 22"})
        self.assertEqual("1", self.value("single", current))
        self.assertIn("fresh copy", self.tfbundle("ship", self.bundle, "site").stderr)
        self.assertTrue(manifest_of(current)["projects"][0]["changed"])
        self.write({"src/single.py": "V = 333"})
        self.assertEqual("22", self.value("single", current))
        self.assertEqual([], self.holders(bytes(self.project), self.folder / "site"))
        self.assertEqual([], list(self.folder.glob("site/lab/.snapshot*")))
        self.tfbundle("export", self.bundle, "-o", "a.tar")
        with tarfile.open(self.folder / "a.tar") as archive:
            self.assertNotIn("lab/share/tfbundle/edited", archive.getnames())
            module = archive.extractfile("lab/lib/python3.6/site-packages/single.py")
            self.assertIn(b"V = 333", module.read())

    def test_the_build_sees_the_history_but_not_the_users_variables(self):
        script = "import os, subprocess\nsaid = subprocess.getoutput('git rev-parse HEAD')\n"
        stamp = "'V = %r' % [said, os.environ.get('HF_TOKEN'), os.listdir(os.environ['HOME'])]"
        self.write({"setup.py": script + SETUP.replace("\"V = 'made'\"", stamp)})
        commit = self.commit()
        self.lock()
        self.build(env={"HF_TOKEN": "hunter2"})
        self.assertEqual(str([commit, None, []]), self.value("paper.stamp"))


class Format2(OwnCodeCase):
    """tests/released/format-2/folder.json has a directory, and its archive as 3d4cdf0 made it."""

    def setUp(self):
        super().setUp()
        stored = json.loads((ROOT / "tests/released/format-2/folder.json").read_text())
        shutil.rmtree(self.project)
        self.write(stored["files"])
        self.archive = lzma.decompress(base64.b64decode(stored["archive"]))
        python = json.loads((self.folder / "lab.lock.json").read_text())["files"]
        files = [{"name": "paper", "version": "1.0", "folder": self.project.name}]
        write_locked(self.folder / "lab.json", {"files": files}, [*python, stored["entry"]])

    def test_a_lock_builds_from_its_folder_even_after_an_edit(self):
        self.build("--offline", "--from", self.files)
        self.assertEqual([], self.holders(SECRET, self.bundle, self.store))
        self.write({"p.py": "V = 22"})
        self.assertEqual("22", self.value("p"))
        self.build("--force", "--no-editable")
        self.assertEqual("22", self.value("p"))

    def test_a_bundle_builds_from_its_archive_and_is_shipped_without_it(self):
        shutil.rmtree(self.project)
        (self.files / "paper-source.tar").write_bytes(self.archive)
        self.build("--from", self.files)
        self.assertEqual([], self.holders(SECRET, self.bundle))
        (self.files / "paper-source.tar").unlink()
        # That release carried the archive in the wheel's place.
        manifest = manifest_of(self.bundle)
        [row] = (row for row in manifest["files"] if row["path"].endswith("packages/paper.whl"))
        (self.bundle / row["path"]).unlink()
        row.update(path="share/tfbundle/packages/paper-source.tar", size=len(self.archive))
        row["sha256"] = hashlib.sha256(self.archive).hexdigest()
        (self.bundle / row["path"]).write_bytes(self.archive)
        (self.bundle / "share/tfbundle/manifest.json").write_text(json.dumps(manifest))

        (self.bundle / "lib/python3.6/site-packages/p.py").unlink()
        self.tfbundle("verify", self.bundle, "--repair")
        self.tfbundle("ship", self.bundle, "site")
        self.assertEqual("1", self.value("p", self.folder / "site/lab/current"))
        self.assertEqual([], self.holders(SECRET, self.folder / "site"))
        self.tfbundle("build", "site/lab/current/", "-o", "again", "--no-bytecode")
