"""Times TensorFlow 1.15 with the engine, beside the same graph inside the engine's TensorFlow."""

import os
import statistics
import sys
from pathlib import Path

from support import real
from support.case import run

from benchmark.timing import RUNS

STEPS = Path(__file__).with_name("engine_steps.py")


def install_peer():
    files = real.shown(real.PARTS / "engine-1.15.json")["files"]
    pin = next("{name}=={version}".format(**file) for file in files if file["kind"] == "engine")
    folder = real.scratch() / "peer"
    run("uv", "venv", "--python", sys.executable, folder, env=os.environ)
    run("uv", "pip", "install", "--python", folder, pin, env=os.environ)
    return folder / "bin/python"


def engine():
    pythons, graph = (real.with_engine("1.15"), install_peer()), real.scratch() / "graph.pb"
    env = {"TF_ENABLE_ONEDNN_OPTS": 0}
    rounds = [
        [map(float, run(python, STEPS, graph, env=env).stdout.split()) for python in pythons]
        for _ in range(RUNS)
    ]
    ours, theirs = (
        [1000 * statistics.median(times) for times in zip(*side)] for side in zip(*rounds)
    )
    print("\n| Work | The engine | Inside TensorFlow 2 | Ratio | Added | Goal |")
    print("| --- " * 6 + "|")
    goals = ("a ratio of 1.05", "0.15 ms added", f"one copy added, which takes {ours[3]:.2f} ms")
    works = ("A training step", "An empty call", "A feed of 38 MB")
    for work, own, peer, goal in zip(works, ours, theirs, goals):
        cells = f"{own:.2f} ms | {peer:.2f} ms | {own / peer:.2f} | {own - peer:.2f} ms"
        print(f"| {work} | {cells} | {goal} |")
