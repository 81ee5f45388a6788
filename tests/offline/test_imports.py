"""What a project's entry points import is added or named. No solver runs, unless the test locks."""

import json
import os

from support.packages import wheel

from offline.test_projects import ProjectCase


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": "code", "source": [cell]} for cell in cells]})


class ImportsCase(ProjectCase):
    def added(self, files, *arguments):
        """The packages of the recipe that `new --offline` writes."""
        self.write(files)
        self.recipe = self.draft(*arguments)
        return sorted(set(self.recipe.get("pip", [])) - {"setuptools<81"})


class Adding(ImportsCase):
    def test_a_known_module_brings_its_project_with_a_note(self):
        code = "import os, cv2 as cv, yaml\nfrom sklearn.svm import (\n  SVC,  # one\n  SVR)\n"
        self.assertEqual(
            ["alpha", "opencv-python-headless", "pyyaml", "scikit-learn"],
            self.added({"requirements.txt": "alpha", "train.py": code}),
        )
        self.assertIn("train.py:2: scikit-learn is added for the module sklearn", self.said.stderr)
        self.assertEqual(
            ["import cv2", "from sklearn.svm import SVC, SVR", "import yaml"],
            self.recipe["imports"],
        )

    def test_an_unknown_module_is_named_and_never_installed(self):
        self.write({"train.py": "import beta\n"})
        self.assertEqual({}, self.pins())
        self.assertSays(self.said.stderr, "train.py:1", "the module beta", "--with beta")
        self.assertEqual({"beta": "2.0"}, self.pins("--with", "beta"))
        self.assertNotIn("the module beta", self.said.stderr)

    def test_a_package_that_is_not_on_pypi_is_named_with_its_source(self):
        files = {"requirements.txt": "torch\napex", "train.py": "import detectron2.config, apex"}
        self.assertNotIn("apex", self.added(files, "--torch"))
        self.assertIn("apex", self.recipe["omit"])
        self.assertSays(self.said.stderr, "NVIDIA/apex", "facebookresearch/detectron2")
        self.assertIn("apex", self.added({}, "--torch", "--with", "apex"))

    def test_optional_imports_tests_docs_and_text_add_nothing(self):
        code = '''"""\nimport h5py\n"""
# import h5py
try: import wandb
except ImportError:
    import mlflow
if TYPE_CHECKING:
    import pandas
with contextlib.suppress(ImportError):
    import rich
text = "x"; import lib.helper
def main():
    import tqdm
'''
        files = {
            "train.py": code,
            "lib/helper.py": "import six\ndef plot():\n  import seaborn\n"
            "if __name__ == '__main__':\n  import fire",
            "unused/module.py": "import scipy",
            "test_train.py": "import pytest",
            "tests/run.py": "import hypothesis",
            "docs/conf.py": "import jinja2",
            "README.md": "```\npython tests/run.py\n```",
        }
        self.assertEqual(["six", "tqdm"], self.added(files))

    def test_the_projects_own_modules_hide_those_of_the_table(self):
        files = {
            "train.py": "import evaluate, datasets.coco, wandb, tools\nfrom gradio import Row",
            "evaluate.py": "import sys\nsys.path.append('lib')\nimport deep",
            "datasets/coco.py": "from .more import x",
            "datasets/more.py": "import six",
            "lib/deep.py": "import tqdm",
            "gradio/app.py": "",
            "wandb/debug.log": "",
            "tools/data.csv": "",
        }
        self.assertEqual(["gradio", "six", "tqdm", "wandb"], self.added(files))
        self.assertNotIn("no package is known", self.said.stderr)

    def test_a_package_that_the_project_carries_is_not_taken_from_pypi(self):
        files = {"train.py": "import timm", "fork/setup.py": "", "fork/timm/__init__.py": ""}
        self.assertEqual([], self.added(files))
        self.assertIn("--with paper/fork/", self.said.stderr)

    def test_each_kind_of_entry_point_is_followed(self):
        files = {
            "pyproject.toml": '[project]\nname = "p"\nversion = "1"\n'
            '[project.scripts]\np = "p.cli:main"',
            "src/p/__init__.py": "from . import core",
            "src/p/core.py": "import six",
            "src/p/cli.py": "import click",
            "src/p/job.py": "import redis",
            "src/p/unused.py": "import scipy",
            "README.md": "```\ncd tools && python a.py\nbash run.sh\npython -m p.job\n```",
            "tools/a.py": "import tqdm",
            "run.sh": "torchrun --nproc 2 \\\n  tools/b.py",
            "tools/b.py": "import h5py",
            "tools/c.py": "import lmdb",
            "demo.ipynb": notebook(
                "%matplotlib inline\n!echo it's\nimport rich", "%%R\nimport sox"
            ),
        }
        self.assertEqual(["click", "h5py", "redis", "rich", "six", "tqdm"], self.added(files))

    def test_a_package_that_loads_its_siblings_by_listing_them_is_followed(self):
        files = {"a.py": "import nets", "nets/__init__.py": "x = glob.glob('*')"}
        self.assertEqual(["einops"], self.added({**files, "nets/b.py": "import einops"}))

    def test_python_2_is_read_and_a_removed_module_holds_python_back(self):
        code = "print 'a'\nexec `x`\nimport cPickle, imp\n\timport six\n"
        self.assertEqual(["six"], self.added({"old.py": code}))
        self.assertIn("old.py:3: cPickle is a module of Python 2", self.said.stderr)
        self.assertIn("python=3.11", self.recipe["conda"])

    def test_a_file_is_read_however_it_was_saved(self):
        code = "# caf\xe9\ntry:\n\timport wandb\nexcept: pass\nimport \\\n  six\n"
        for data in (
            code.encode("latin-1"),
            code.encode("utf-8-sig"),
            code.encode("utf-16"),
            code.replace("\n", "\r\n").encode(),
            code.replace("\n", "\r").encode(),
        ):
            with self.subTest(data[:12]):
                self.assertEqual(["six"], self.added({"train.py": data}))

    def test_a_file_that_cannot_be_parsed_is_named_and_passed_over(self):
        files = {
            "a.py": "import h5py\n\ndef f(:\n",
            "b.py": "import six",
            "c.py": b"\0",
            "d.ipynb": "{",
        }
        os.mkfifo(self.project / "e.py")
        self.assertEqual(["six"], self.added(files))
        self.assertSays(self.said.stderr, "a.py:3", "c.py", "d.ipynb", "e.py")

    def test_data_is_not_read_and_too_much_code_is_refused(self):
        self.write({f"images/{number}.png": "" for number in range(1001)})
        files = {"a.py": "import six", "data/bad.py": "(", "images/more/bad.py": "("}
        self.assertEqual(["six"], self.added(files))
        self.assertNotIn("bad.py", self.said.stderr)
        self.write({f"code/m{number}.py": "" for number in range(20000)})
        self.assertSays(self.draft(status=1), "limit of 20000 Python files")


class Solving(ImportsCase):
    def setUp(self):
        super().setUp()
        self.offer(wheel("six", {}), wheel("pyyaml", {}), wheel("pillow-simd", {}))

    def test_only_what_the_solution_lacks_is_added(self):
        self.offer(wheel("top", {}, requires=["six", "pillow-simd"]))
        self.write({"requirements.txt": "top", "a.py": "import six, yaml, PIL"})
        self.assertEqual({"top", "six", "pillow-simd", "pyyaml"}, set(self.pins()))
        self.assertEqual(["top", "pyyaml"], self.locked["recipe"]["pip"])

    def test_an_addition_that_cannot_be_installed_gives_way_aloud(self):
        self.offer(wheel("tqdm", {}, requires=["alpha>=2"]))
        self.write({"requirements.txt": "alpha==1.0", "a.py": "import tqdm, six"})
        self.assertEqual({"alpha": "1.0", "six": "1.0"}, self.pins())
        self.assertIn("a.py:1: tqdm is needed here, but cannot be installed", self.said.stderr)

    def test_omit_keeps_a_module_out_and_later_options_add_to_it(self):
        self.write({"a.py": "import six, yaml"})
        self.assertEqual({"pyyaml"}, set(self.pins("--omit", "six", "--with", "pyyaml")))
        self.assertEqual({"pyyaml", "beta"}, set(self.pins("--with", "beta")))
        self.assertEqual({"beta"}, set(self.pins("--omit", "pyyaml")))

    def test_an_override_gives_an_addition_its_version(self):
        self.offer(wheel("six", {}, "2.0"))
        self.write({"a.py": "import six"})
        self.assertEqual({"six": "1.0"}, self.pins("--override", "six==1.0"))

    def test_another_import_of_a_known_package_needs_no_solver(self):
        self.write({"a.py": "import six"})
        self.plan()
        self.write({"a.py": "import six\nfrom six import moves"})
        self.plan("--offline")
        self.assertIn('"from six import moves"', (self.folder / "paper-bundle.json").read_text())
        self.write({"a.py": "import yaml"})
        self.assertEqual({"pyyaml"}, set(self.pins()))
        self.assertEqual([], list(self.folder.glob("*kept*")))

    def test_a_recipes_imports_are_statements_and_nothing_else(self):
        for text in ("import os; os.abort()", "print(1)", "from a import *", "import a, b"):
            self.assertSays(self.lock(imports=[text], status=1), "imports", "import yaml")
