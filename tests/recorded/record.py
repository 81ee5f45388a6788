"""Records what a solver prints when it fails, against the tests' loopback server.

    python3 -B tests/recorded/record.py PATH_OF_UV_OR_MICROMAMBA

Record the oldest and the newest release that builder/workflows/tool_prefix.c accepts.
offline/test_complaints.py reads every JSON file in this directory.
"""

import json
import re
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support.case import run
from support.packages import conda, sdist, wheel
from support.server import Server

BY_2020 = "--exclude-newer=2020-01-01T23:59:59Z"
HIDDEN = ("young", "base-3", "late-1.0-py3", "slow-1.0.tar")
UV_CASES = {
    "conflict": ["top", "base<2"],
    "conflict under a marker": ["marked", "base<2"],
    "no such project": ["nonesuch"],
    "no such version": ["base==9"],
    "missing dependency": ["orphan"],
    "later glibc": ["modern"],
    "other python": ["ancient"],
    "later python": ["future"],
    "hidden project": ["young", BY_2020],
    "hidden pin": ["young==1.0", BY_2020],
    "hidden dependency": ["needy", BY_2020],
    "hidden wheel": ["late", BY_2020],
    "hidden wheel of a pin": ["late==1.0", BY_2020],
    "hidden source": ["slow", BY_2020],
    "no dates": ["base", BY_2020],
    "broken source": ["broken"],
    "server error": ["failing"],
}
# The second list holds the pins.
MICROMAMBA_CASES = {
    "conflict": (["top", "base=1", "other"], []),
    "missing": (["nonesuch", "base=9", "other"], []),
    "missing dependency": (["orphan", "other"], []),
    "other python": (["python=3.9", "ancient"], []),
    "blamed pin": (["top", "other"], ["other ==1.0 0", "base <2"]),
    "innocent pin": (["top", "base=1"], ["other ==1.0 0"]),
    "server error": (["base"], []),
}
BROKEN = '[build-system]\nrequires = []\nbuild-backend = "absent"\n'
OFFERED = [
    *(wheel("base", {}, version) for version in ("1.0", "2.0", "3.0")),
    wheel("top", {}, requires=["base>=2"]),
    wheel("marked", {}, requires=['base>=2; sys_platform == "linux"']),
    wheel("orphan", {}, requires=["nonesuch"]),
    wheel("modern", {}, tag="cp39-abi3-manylinux_2_31_x86_64"),
    wheel("ancient", {}, tag="cp36-cp36m-manylinux1_x86_64"),
    wheel("future", {}, python=">=3.12"),
    wheel("young", {}),
    wheel("late", {}),
    wheel("late", {}, tag="cp36-cp36m-manylinux1_x86_64"),
    wheel("slow", {}, tag="cp36-cp36m-manylinux1_x86_64"),
    sdist("slow", {}),
    wheel("needy", {}, requires=["base>=3"]),
    sdist("broken", {"pyproject.toml": BROKEN}),
    *(conda("base", {}, version) for version in ("1.0", "2.0")),
    *(conda("python", {}, version) for version in ("3.6.15", "3.9.1")),
    *(conda(name, {}) for name in ("other", "pip")),
    conda("top", {}, depends=["base >=2"]),
    conda("orphan", {}, depends=["nonesuch"]),
    conda("ancient", {}, depends=["python <3.7"]),
]


def run_uv(program, server, folder, case):
    words = UV_CASES[case]
    server.json_index = BY_2020 in words
    server.days = {} if case == "no dates" else dict.fromkeys(HIDDEN, "2021-01-01")
    server.faults["failing"] = [lambda handler: handler.answer(500)] * 9
    command = [program, "pip", "compile", "-", "--color=never", "--no-config", "--no-cache"]
    command += ["--python", sys.executable, "--python-version=3.9.1"]
    command += ["--python-platform=x86_64-manylinux_2_28", f"--default-index={server.url}/simple"]
    command += [word for word in words if word.startswith("-")]
    lines = "\n".join(word for word in words if not word.startswith("-"))
    env = {"UV_NO_WRAP": 1, "UV_PYTHON_DOWNLOADS": "never", "UV_HTTP_RETRIES": 0, "TMPDIR": folder}
    return run(*command, input=lines, env=env, status=None)


def run_micromamba(program, server, folder, case):
    specs, pins = MICROMAMBA_CASES[case]
    if case == "server error":
        server.faults["repodata.json"] = [lambda handler: handler.answer(403)] * 99
    command = [program, "create", "--dry-run", "--json", "--yes", "--no-rc", "--no-py-pin"]
    command += ["--root-prefix", folder / case.replace(" ", "-"), "--prefix", folder / "prefix"]
    command += ["--override-channels", "--channel", f"{server.url}/conda-forge", *specs]
    env = {"HOME": folder, "MAMBA_PINNED_PACKAGES": ",".join(pins) or None}
    result = run(*command, env=env, status=None)
    # builder/solve/conda.c asks again in the same way.
    if "solver_problems" in result.stdout and "log_history" not in result.stdout:
        command.remove("--json")
        result.stderr = run(*command, env=env, status=None).stderr
    return result


def record(program):
    name = Path(program).name
    version = re.search(r"\d[\d.]+", run(program, "--version").stdout)[0]
    cases, solve = (UV_CASES, run_uv) if name == "uv" else (MICROMAMBA_CASES, run_micromamba)
    recorded = {}
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder))
        for package in OFFERED:
            server.offer(package)
        for case in cases:
            result = solve(program, server, Path(folder), case)
            assert result.returncode, case
            recorded[case] = {"output": result.stdout, "messages": result.stderr}
    text = json.dumps(recorded, indent=1, ensure_ascii=False) + "\n"
    text = text.replace(server.url, "http://127.0.0.1").replace(folder, "/tmp")
    text = text.replace(sys.executable, "python3")
    Path(__file__).with_name(f"{name}-{version}.json").write_text(text)


if __name__ == "__main__":
    record(sys.argv[1])
