"""These check the particular purpose of single recipes."""

import json
import socket
import subprocess
import time
import urllib.request
from pathlib import Path

from support import packages, real
from support.case import run
from support.driver import Gpu, node

SEVEN = (
    "cudart.so.10.2 cublas.so.10 cufft.so.10 curand.so.10 cusolver.so.10 cusparse.so.10 cudnn.so.7"
)
ANALYSIS = """
import cv2, ipywidgets, matplotlib, numpy, pandas, scipy.stats, seaborn, sklearn.svm, tqdm
import tensorflow as tf
table = pandas.DataFrame({"x": [0.0, 1.0, 2.0, 3.0], "y": [0, 0, 1, 1]})
seaborn.lineplot(table, x="x", y="y").figure.savefig("plot.png")
label = sklearn.svm.SVC().fit(table[["x"]].values, table.y).predict([[2.9]])[0]
print(cv2.imread("plot.png").shape, label, int(tf.reduce_sum(table.x)))
"""


class LabChecks:
    def test_the_whole_package_list_works_together(self):
        output = run(self.python, "-c", ANALYSIS, cwd=self.files, env={"HOME": self.folder}).stdout
        self.assertEqual("(480, 640, 3) 1 6\n", output)

    def serve_lab(self, root):
        """Starts JupyterLab on a free loopback port, and returns its page."""
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        env = {"HOME": self.folder, "JUPYTER_TOKEN": "t", "PATH": "/usr/bin:/bin"}
        command = [root / "bin/jupyter-lab", "--no-browser", "--allow-root", "--ip=127.0.0.1"]
        command += [f"--port={port}", "--port-retries=0", "--LabApp.extension_manager=readonly"]
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        log = self.folder / "lab.log"
        with log.open("w") as file:
            server = subprocess.Popen(command, env=env, cwd=self.files, stdout=file, stderr=file)
        self.addCleanup(server.wait)
        self.addCleanup(server.kill)
        deadline = time.monotonic() + 120
        while server.poll() is None and time.monotonic() < deadline:
            try:
                return (
                    opener.open(f"http://127.0.0.1:{port}/lab?token=t", timeout=30).read().decode()
                )
            except OSError:
                time.sleep(0.5)
        return self.fail(log.read_text())

    def test_jupyterlab_serves_its_page_from_the_bundle_and_from_an_overlay(self):
        self.tfbundle("overlay", self.root, "own")
        for root in (self.root, self.folder / "own"):
            self.assertSays(self.serve_lab(root), "main.", "@jupyter-widgets/jupyterlab-manager")

    def test_a_notebook_in_an_overlay_sees_its_packages_and_tensorflow(self):
        self.tfbundle("overlay", self.root, "own")
        own = self.folder / "own/bin"
        self.server.offer(packages.wheel("mine", {"mine.py": "NUMBER = 32"}))
        run(own / "pip", "install", "--no-index", "--find-links", self.files, "mine")
        source = "import mine, tensorflow as tf; print('sum', int(tf.constant(10) + mine.NUMBER))"
        cell = {
            "cell_type": "code",
            "source": source,
            "metadata": {},
            "outputs": [],
            "execution_count": None,
        }
        notebook = {"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
        (self.files / "n.ipynb").write_text(json.dumps(notebook))
        command = [
            own / "jupyter",
            "nbconvert",
            "--execute",
            "--to=notebook",
            "--stdout",
            "n.ipynb",
        ]
        self.assertIn("sum 42", run(*command, cwd=self.files, env={"HOME": self.folder}).stdout)


class LayerChecks:
    def test_a_c_program_opens_the_seven_libraries_from_the_bundle(self):
        names = [f"lib{name}" for name in SEVEN.split()]
        program = "swift" if (self.root / "bin/swift").exists() else real.opener()
        command = [self.root / "bin/tfbundle-run", program, *names]
        paths = run(*command, env=self.among_decoys()).stdout.splitlines()
        self.assertEqual([self.root / "lib64" / name for name in names], list(map(Path, paths)))
        self.assertFalse((self.root / "bin/python").exists())

    def test_the_probe_loads_them_for_a_p4_on_driver_440(self):
        env = node("440.64", [Gpu("Tesla P4", 61)])
        found = json.loads(
            run(self.root / "bin/tfbundle-check", "--json", env=env, status=17).stdout
        )
        self.assertEqual("native", found["gpus"][0]["code"])
        loaded = {
            row["name"] for row in found["libraries"] if row["path"].startswith(f"{self.root}/")
        }
        self.assertLessEqual({f"lib{name}" for name in SEVEN.split()}, loaded)


class OldDriverChecks:
    def test_driver_367_48_is_new_enough(self):
        env = node("367.48", [Gpu("GeForce GTX TITAN X", 52)])
        found = json.loads(
            run(self.root / "bin/tfbundle-check", "--json", env=env, status=17).stdout
        )
        # The kernel ran. The stand-in for cuBLAS then computes nothing.
        self.assertTrue(found["gpus"][0]["kernels"])
        self.assertIn("cuBLAS", found["problem"])


class UnpinnedChecks:
    def test_the_shipped_recipe_is_refused_until_it_is_pinned(self):
        message = self.tfbundle("build", self.name, status=1).stderr
        self.assertSays(message, "is not pinned", f"tfbundle lock {self.name}")
