"""Runs libFuzzer on each target, as many at once as there are cores.

Usage: fuzz.py FUZZER SECONDS [TARGET...]

The inputs that it collects, and any that fail, stay in a directory beside FUZZER.
"""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import seeds


def fuzz(fuzzer, seconds, target, corpus):
    command = [fuzzer, f"-max_total_time={seconds}", "-max_len=20000", "-timeout=25"]
    command += ["-print_final_stats=1", f"-artifact_prefix={corpus}-", corpus]
    env = {**os.environ, "FUZZ_TARGET": target}
    result = subprocess.run(command, env=env, capture_output=True, text=True, errors="replace")
    runs = re.search(r"executed_units: (\d+)", result.stderr)
    outcome = f"FAILED\n{result.stderr[-5000:]}" if result.returncode else "passed"
    print(f"{target}: {runs and runs[1]} inputs, {outcome}", flush=True)
    return result.returncode


def main(fuzzer, seconds, *targets):
    corpora = seeds.write(Path(fuzzer).with_name("corpus"))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return any(
            list(
                pool.map(
                    lambda name: fuzz(fuzzer, seconds, name, corpora[name]), targets or corpora
                )
            )
        )


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
