"""The check of the layers, which `make lint` runs."""

import sys

from support.case import ROOT, Case, run


class Layers(Case):
    def check(self, path, included, status):
        file = self.folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f'#include <stdio.h>\n#include "{included}"\n')
        said = run(sys.executable, ROOT / "tools/layers.py", self.folder, status=status).stderr
        file.unlink()
        return said

    def test_a_folder_may_use_itself_lower_layers_and_the_common_code(self):
        for included in ("audit/loader.h", "stage/stage.h", "common/versions.h"):
            self.assertEqual("", self.check("builder/audit/a.c", included, 0))

    def test_anything_else_is_named_with_its_line(self):
        for path, included in (
            ("builder/audit/a.c", "assemble/assembly.h"),
            ("builder/workflows/a.h", "cli/command.h"),
            ("builder/audit/a.c", "../cli/command.h"),
            ("builder/unlisted/a.c", "base/base.h"),
            ("runtime-check/probe/a.c", "base/text.h"),
        ):
            self.assertSays(self.check(path, included, 1), f"{path}:2: ")
