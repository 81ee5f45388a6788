"""Times commands, side against side, and prints the medians."""

import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import astuple, dataclass
from pathlib import Path

RUNS = int(os.environ.get("TFBUNDLE_RUNS") or 3)


@dataclass
class Cost:
    wall: float
    cpu: float
    mib: float
    idle: float = 0  # the share of the cores' time in which they had nothing to run
    stolen: float = 0  # the share that the hypervisor took

    def __str__(self):
        if self.wall < 0.5:
            return f"{self.wall * 1000:.1f} ms"
        return f"{self.wall:.1f} s, {self.cpu:.1f} CPU s, {self.mib:.0f} MiB"


def core_ticks():
    """Of the cores that this process may use: in all, idle, and stolen."""
    names = {f"cpu{number}" for number in os.sched_getaffinity(0)}
    lines = [line.split() for line in Path("/proc/stat").read_text().splitlines()]
    ticks = [sum(map(int, column)) for column in zip(*(w[1:9] for w in lines if w[0] in names))]
    return sum(ticks), ticks[3] + ticks[4], ticks[7]


def measure(*commands, env=None, repeats=1):
    """The commands in turn. Memory is that of the largest single process."""
    variables = {
        "PATH": os.environ["PATH"],
        **{key: str(value) for key, value in (env or {}).items()},
    }
    os.sync()
    cost, before = Cost(0, 0, 0), core_ticks()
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
    total, idle, stolen = (now - then for now, then in zip(core_ticks(), before))
    cost.idle, cost.stolen = idle / max(total, 1), stolen / max(total, 1)
    return cost


def medians(*sides):
    """Runs the sides in turn, RUNS times over."""
    rounds = [[side() for side in sides] for _ in range(RUNS)]
    return [Cost(*map(statistics.median, zip(*map(astuple, costs)))) for costs in zip(*rounds)]


def least_cpu(*ways):
    """For a floor: noise only ever adds time, so the cheapest run is the truest."""
    return min(way().cpu for _ in range(RUNS) for way in ways)


def report(work, ours, peer, theirs, goal, floor=None, note=""):
    ratio = ours.wall / theirs.wall
    verdict = f"{goal} {'met' if ratio <= goal else 'MISSED'}" if goal else ""
    if goal and ratio > goal:
        note = f"cores {ours.idle:.0%} idle, {ours.stolen:.0%} stolen. {note}"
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
