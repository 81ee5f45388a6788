"""Each row of the modules' table agrees with pigar's database, or with the project's wheel."""

import os
import re
import sqlite3
import sys
import zipfile

from support.case import Case, run
from support.table import read_table


def normal(name):
    return re.sub(r"[-_.]+", "-", name).lower()


class Modules(Case):
    def wheel_of(self, requirement):
        folder = self.folder / requirement
        command = ("-m", "pip", "download", "--no-deps", "--only-binary=:all:", "-d", folder)
        run(sys.executable, *command, requirement, env=dict(os.environ), timeout=600)
        return zipfile.ZipFile(next(folder.iterdir()))

    def test_each_project_has_its_module(self):
        table = read_table("modules.json")
        rows = {name: normal(name) for name in table["same_name"]} | table["other_name"]
        # PyTorch's own module needs tensorboard, and setuptools lends its distutils through a hook.
        del rows["torch.utils.tensorboard"], rows["distutils"]
        path = self.wheel_of("pigar==2.2.0").extract("pigar/.db.sqlite3", self.folder)
        query = "select m.name, d.name from top_level_module_names m, distributions d"
        found = sqlite3.connect(path).execute(f"{query} where d.id = m.distribution_id")
        known = {(module, normal(project)) for module, project in found}
        wrong = []
        for module, project in sorted(rows.items() - known):
            if project == "dlib":  # It has no wheel, and pigar lists only its compiled part.
                self.assertIn(("_dlib_pybind11", project), known)
                continue
            names = self.wheel_of(project + "<81" * (project == "setuptools")).namelist()
            pattern = re.compile(rf"(^|/){module.replace('.', '/')}(/|\.py$|\..*so$)")
            if not any(map(pattern.search, names)):
                wrong.append((module, project, names[:3]))
        self.assertEqual([], wrong)
