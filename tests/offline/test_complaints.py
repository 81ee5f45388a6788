"""What the oldest and the newest accepted solvers print is read the same way."""

import json
import re

from recorded.record import MICROMAMBA_CASES
from support.case import BUILD, ROOT, Case, run

RECORDED = ROOT / "tests/recorded"
UV = {
    "conflict": "kind=pypi projects=top,base needs=top:base>=2",
    "conflict under a marker": "kind=pypi projects=marked,base needs=marked:base>=2",
    "no such project": "kind=pypi projects=nonesuch missing=nonesuch",
    "no such version": "kind=pypi projects=base missing=base",
    "missing dependency": (
        "kind=pypi projects=orphan,nonesuch missing=nonesuch needs=orphan:nonesuch"
    ),
    "later glibc": "kind=pypi projects=modern glibc=31",
    "other python": "kind=pypi projects=ancient python=yes",
    "later python": "kind=pypi projects=future python=yes",
    "hidden project": "kind=pypi projects=young missing=young dated=young",
    "hidden pin": "kind=pypi projects=young missing=young dated=young",
    "hidden dependency": "kind=pypi projects=base,needy dated=base needs=needy:base>=3",
    "hidden wheel": "kind=pypi projects=late missing=late",
    "hidden wheel of a pin": "kind=pypi projects=late missing=late",
    "hidden source": "kind=pypi projects=slow missing=slow",
    "no dates": "kind=pypi projects=base missing=base dated=base undated=yes",
    "broken source": "kind=source projects=broken release=broken==1.0",
    "server error": "kind=none",
}
MICROMAMBA = {
    "conflict": "kind=conda projects=base,top",
    "missing": "kind=conda projects=base,nonesuch missing=base,nonesuch",
    "missing dependency": "kind=conda projects=orphan",
    "other python": "kind=conda projects=ancient,python python=yes",
    "blamed pin": "kind=conda projects=top pins=base",
    "innocent pin": "kind=conda projects=base,top",
}


def accepted(solver):
    source = (ROOT / "builder/workflows/tool_prefix.c").read_text()
    return re.search(rf'{solver}_range = {{ "(.+?)", "(.+?)" }}', source).groups()


class Complaints(Case):
    def read(self, messages, *specs):
        (self.folder / "said").write_text(messages)
        line = "\t".join(["complaint", str(self.folder / "said"), " ".join(specs)])
        fields = run(BUILD / "answers", input=line + "\n").stdout.split()
        return " ".join(field for field in fields if not field.endswith("="))

    def test_uv(self):
        for release in accepted("uv"):
            recorded = json.loads((RECORDED / f"uv-{release}.json").read_text())
            self.assertEqual(UV, {case: self.read(recorded[case]["messages"]) for case in recorded})

    def test_micromamba(self):
        for release in accepted("micromamba"):
            found = {}
            recorded = json.loads((RECORDED / f"micromamba-{release}.json").read_text())
            for case, said in recorded.items():
                answer = json.loads(said["output"] or "{}")
                log = [entry["message"] for entry in answer.get("log_history", [])]
                if "solver_problems" in answer:
                    messages = "\n".join(log) or said["messages"]
                    found[case] = self.read(messages, *MICROMAMBA_CASES[case][0])
            self.assertEqual(MICROMAMBA, found)
