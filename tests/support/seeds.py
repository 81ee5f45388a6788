"""Valid inputs for each target of tests/fuzz/targets.c to start from."""

import bz2
import json
import random
import zipfile

from support import packages
from support.case import ROOT
from support.probing import fatbin, with_gpu_code

TAR = packages.tar_bytes({"a/b": "text", "c": packages.Link("a/b")}, "gz")
TEXT = bytes(random.Random(1).choices(b"aaaaabcde \0", k=3000))
FILES = {"a/b.py": TEXT[:300], "c": packages.Program("x")}
REQUIREMENTS = """# a comment
numpy>=1.19,<2 ; python_version > "3.7"
pandas[plot]==1.5.* \\
    --hash=sha256:00
a @ https://example.invalid/a-1.0-py3-none-any.whl#sha256=00
--no-binary b
"""
ENVIRONMENT = """name: lab
channels: [defaults]
dependencies:
  - python=3.10
  - conda-forge::numpy 1.24.*=py310
  - pip:
      - tensorflow==2.12
"""
SOURCE = """from . a.b import (c,  # d
    e)
try: import f; g = \'\'\'h\n\'\'\'
except (X, Y): print "i\\""
"""
README = "Run `pip install 'a>=1' && b`.\n```\n$ c \\\n  # d\n  e | f # g\n```\n"
RECIPES = ("tf-1.12-cuda9.json", "base.json", "tools/micromamba.lock.json")


def seeds():
    code = fatbin("35 90a", "70", "6.0")
    return {
        "makeself": [
            b'#!/bin/sh\nskip="3"\nfilesizes="%d %d"\n' % (len(TAR), len(TAR)) + TAR + TAR,
            b"#!/bin/sh\noffset=`head -n 2 x`\n" + TAR,
            b"#!/bin/sh\nskip=3\n" + TAR,
        ],
        "zip": [
            packages.zip_bytes(FILES, how) for how in (zipfile.ZIP_DEFLATED, zipfile.ZIP_STORED)
        ]
        + [packages.streamed_zip_bytes(FILES)],
        "bzip2": [bz2.compress(TEXT), bz2.compress(b"ab" * 9000) + bz2.compress(bytes(600)), TEXT],
        "fatbin": [
            code,
            with_gpu_code(code),
            packages.library("a.so", ("a",), ("b",), versioned=True, flags=("-Wl,-rpath,/x",)),
        ],
        "index": [
            '<a href="../../f/a%2D1.whl?a=1&amp;b=&#50;#sha256=00">a</a><A HREF=//other/a-1.whl>',
            json.dumps(
                {"files": [{"filename": "a-1.whl", "url": "https://u:p@other/t/x/a-1.whl"}]}
            ),
            "License: MIT\nRequires-Dist: b\n\n[console_scripts]\na = b.c:d.e [f]\n",
            '/old binary "lib/a b"\nbin/c\n',
            json.dumps(
                {"paths": [{"_path": "a", "prefix_placeholder": "/old", "file_mode": "text"}]}
            ),
            f"O1 2\nDa\nF110 1 2\ta\t{'0' * 64}\nL000 0 0\tb\ta\n",
        ],
        "recipe": [(ROOT / "recipes" / name).read_text() for name in RECIPES],
        "scan": [
            json.dumps(
                {"needs": {"cpu": [], "gpu_code": [{"sass": ["90a"]}], "a": True}}, indent=1
            ),
            json.dumps(
                ['a"\\/\n\x1f', "é", -1.5e-30, 0, None, False, {}, {"": [[]]}], ensure_ascii=False
            ),
        ],
        "project": [
            REQUIREMENTS,
            ENVIRONMENT,
            SOURCE,
            README,
            "a-1.0-cp39-cp39-manylinux_2_17_x86_64.whl",
        ],
    }


def write(folder):
    """Returns each target's directory of seeds."""
    for target, inputs in seeds().items():
        (folder / target).mkdir(parents=True, exist_ok=True)
        for number, content in enumerate(inputs):
            (folder / target / f"seed-{number}").write_bytes(packages.as_bytes(content))
    return {target: folder / target for target in seeds()}
