"""The committed tables of what real bundles need. `make ... RECORD=1` rewrites their entries."""

import fcntl
import os
import re

from support.case import ROOT, manifest_of
from support.machine import IS_ARM

CATALOGUE = ROOT / f"runtime-check/common/catalogue{'_aarch64' * IS_ARM}.def"
STACKS = ROOT / "builder/recipe/measured_stacks.def"


def entries_of(text):
    return {found[1]: found[0] for found in re.finditer(r'(?ms)^\{ "([^"]+)".*?\},\n(?! )', text)}


def entry_for(name, bundle, summary):
    manifest = manifest_of(bundle)
    needs = manifest["needs"]
    stand_ins = {file["name"] for file in manifest["packages"] if file["kind"] == "url"}
    code = [row for row in needs["gpu_code"] if "tensorflow" not in stand_ins]
    targets = {
        (" ".join(row["sass"]), " ".join(row["ptx"]), row.get("ptx_isa", "")) for row in code
    }
    rows = ",".join('\n    {{ "", "{}", "{}", "{}" }}'.format(*row) for row in sorted(targets))
    is_real = needs["gpu_code_complete"] and not stand_ins
    glibc = needs["glibc"]
    if stand_ins:
        glibc = re.search(r'"glibc": "(.*)"', (bundle / "share/tfbundle/recipe.json").read_text())[
            1
        ]
    releases = (ROOT / "runtime-check/common/cuda_releases.c").read_text()
    is_usual = f'{{ "{needs["cuda"]}", "{needs["driver"]}"' in releases
    driver = "" if is_usual else f', .driver = "{needs["driver"]}"'
    cufft = ", .cufft_replaced = true" if needs.get("cufft_replaced") else ""
    sizes = [0] * 4
    if is_real and summary:
        sizes = [summary[key] for key in ("size", "files", "left_out_size", "left_out_files")]
    return (
        f'{{ "{name}", "{glibc}", {str("avx" in needs["cpu"]).lower()}, '
        f'{{ "{needs["cuda"]}", {needs.get("cudnn", 0)}, {f"CODE({rows})" if rows else "NULL, 0"}, '
        f".measured = {str(is_real).lower()}{driver}{cufft} }},\n"
        f"  {{ {sizes[0] >> 20}, {sizes[1]} }}, {{ {sizes[2] >> 20}, {sizes[3]} }} }},\n"
    )


def record(table, name, entry):
    with table.open("r+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        text = file.read()
        entries = {**entries_of(text), name: entry}
        order = sorted(entries, key=lambda key: re.sub(r"\d+", lambda n: n[0].zfill(3), key))
        file.seek(0)
        file.write(text.split("\n", 1)[0] + "\n" + "".join(entries[key] for key in order))
        file.truncate()


def check(case, name, bundle, summary=None):
    """`summary` is what `build --json` printed for a built-in recipe; a stack has none."""
    table, entry = CATALOGUE if summary else STACKS, entry_for(name, bundle, summary)
    if os.environ.get("TFBUNDLE_RECORD") == "1":
        record(table, name, entry)
        case.skipTest(f"recorded in {table.name}, so there is nothing to compare with")
    committed = entries_of(table.read_text()).get(name, "")
    # The compiler of tfbundle's own programs moves the size a little.
    size = re.compile(r"(?m)^  \{ (\d+), (\d+)")
    case.assertEqual(size.sub("", entry), size.sub("", committed))
    case.assertAlmostEqual(int(size.search(entry)[1]), int(size.search(committed)[1]), delta=1)
    case.assertEqual(size.search(entry)[2], size.search(committed)[2])
