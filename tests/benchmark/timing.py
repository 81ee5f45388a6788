"""Times commands, side against side, and prints the medians."""

import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass

RUNS = int(os.environ.get("TFBUNDLE_RUNS") or 3)


@dataclass
class Cost:
    wall: float
    cpu: float
    mib: float

    def __str__(self):
        if self.wall < 0.5:
            return f"{self.wall * 1000:.1f} ms"
        return f"{self.wall:.1f} s, {self.cpu:.1f} CPU s, {self.mib:.0f} MiB"


def measure(*commands, env=None, repeats=1):
    """The commands in turn. Memory is that of the largest single process."""
    variables = {
        "PATH": os.environ["PATH"],
        **{key: str(value) for key, value in (env or {}).items()},
    }
    os.sync()
    cost = Cost(0, 0, 0)
    with tempfile.TemporaryFile("w+") as log:
        for command in commands * repeats:
            started = time.monotonic()
            process = subprocess.Popen(
                list(map(str, command)), env=variables, stdout=log, stderr=log
            )
            _, status, usage = os.wait4(process.pid, 0)
            cost.wall += (time.monotonic() - started) / repeats
            process.returncode = os.waitstatus_to_exitcode(status)
            log.seek(0)
            assert status == 0, f"{command} failed:\n{log.read()[-3000:]}"
            cost.cpu += (usage.ru_utime + usage.ru_stime) / repeats
            cost.mib = max(cost.mib, usage.ru_maxrss / 1024)
    return cost


def medians(*sides):
    """Runs the sides in turn, RUNS times over."""
    rounds = [[side() for side in sides] for _ in range(RUNS)]
    return [
        Cost(
            *(
                statistics.median(getattr(cost, key) for cost in costs)
                for key in ("wall", "cpu", "mib")
            )
        )
        for costs in zip(*rounds)
    ]


def report(work, ours, peer, theirs, goal, floor=None, note=""):
    ratio = ours.wall / theirs.wall
    verdict = f"{goal} {'met' if ratio <= goal else 'MISSED'}"
    cells = [
        work,
        ours,
        f"{peer}: {theirs}",
        f"{ratio:.2f}",
        verdict,
        f"{floor:.1f} s" if floor else "",
        note,
    ]
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
