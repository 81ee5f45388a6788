"""The script that rewrites a built wheel. tests/real/test_secrets.py has it run by a build."""

import base64
import hashlib
import sys
import zipfile

from support import packages
from support.case import ROOT, Case, run


class Replacing(Case):
    def test_the_metadata_and_its_record_change_and_nothing_else(self):
        info, path = "p-1.dist-info", self.folder / "p.whl"
        others = "p/v-1.dist-info/METADATA,sha256=b,5\r\ntool,,\r\n"
        files = {
            f"{info}/METADATA": "old",
            f"{info}/RECORD": f"{info}/METADATA,sha256=a,3\r\n{others}",
            "p/v-1.dist-info/METADATA": "other",
            "tool": packages.Program("run"),
        }
        path.write_bytes(packages.zip_bytes(files))
        run(
            sys.executable, ROOT / "builder/payload/python/replace_metadata.py", path, input="newer"
        )
        digest = base64.urlsafe_b64encode(hashlib.sha256(b"newer").digest()).decode().rstrip("=")
        files[f"{info}/METADATA"] = "newer"
        files[f"{info}/RECORD"] = f"{info}/METADATA,sha256={digest},5\r\n{others}"
        with zipfile.ZipFile(path) as wheel:
            for name, content in files.items():
                self.assertEqual(packages.as_bytes(content), wheel.read(name))
            self.assertEqual(0o100755, wheel.getinfo("tool").external_attr >> 16)
