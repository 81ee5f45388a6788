"""The engine for TensorFlow 1, with the real TensorFlow 1 in front and the real 2.22 behind."""

import contextlib
import os
import re
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from support.case import ROOT, TFBUNDLE, run
from support.packages import wheel
from support.real import with_engine
from support.table import read_table

SCRIPTS = Path(__file__).with_name("scripts")
START = "import os, tensorflow as tf\nsession = tf.Session()\nsession.run(tf.constant(1))\n"
GRANTED = {"SLURM_JOB_ID": 1, "SLURM_JOB_GPUS": 0, "CUDA_VISIBLE_DEVICES": 0}


def is_running(process):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return "State:\tZ" not in Path(f"/proc/{process}/status").read_text()
    return False


class Sessions:
    def test_what_code_does_with_sessions(self):
        said = run(with_engine(self.RELEASE), SCRIPTS / "engine_cases.py", timeout=300).stderr
        self.assertIn("the engine finds no GPU", said)
        self.assertRegex(said, r"Ran 21 tests.*\s+OK")

    def test_seeded_results_are_those_of_tensorflow_1(self):
        ours, plain = (
            run(with_engine(self.RELEASE), SCRIPTS / "engine_seeded.py", *words)
            for words in ([], ["plain"])
        )
        self.assertEqual([True, False], ["the engine" in one.stderr for one in (ours, plain)])
        losses = [re.search("losses (.*)", one.stdout)[1].split() for one in (ours, plain)]
        for found, expected in zip(*losses, strict=True):
            self.assertAlmostEqual(float(expected), float(found), 5)
        items = [re.findall("items .*", one.stdout) for one in (ours, plain)]
        self.assertEqual((8, items[1]), (len(items[0]), items[0]))


class On_1_15(Sessions, unittest.TestCase):
    RELEASE = "1.15"


class On_1_12(Sessions, unittest.TestCase):
    RELEASE = "1.12"


class On_1_8(Sessions, unittest.TestCase):
    RELEASE = "1.8"


class On_1_4(Sessions, unittest.TestCase):
    RELEASE = "1.4"


class Process(unittest.TestCase):
    def start(self, code):
        """Returns Python, once it has printed a line, and the engine's process number."""
        command = [with_engine("1.15"), "-uc", START + code]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = self.enterContext(
            subprocess.Popen(command, env={}, text=True, start_new_session=True, **pipes)
        )
        self.addCleanup(self.end_group, process.pid)
        self.assertEqual("ready\n", process.stdout.readline())
        (engine,) = run("pgrep", "-P", process.pid, "tfbundle-engine").stdout.split()
        return process, int(engine)

    def end_group(self, group):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(group, signal.SIGKILL)

    def test_it_listens_nowhere_and_ends_with_a_killed_python_whose_child_lives_on(self):
        process, engine = self.start("os.fork() and print('ready')\ninput()")
        self.assertNotIn(f"pid={engine},", run("ss", "-lnp").stdout)
        process.kill()
        deadline = time.monotonic() + 10
        while is_running(engine) and time.monotonic() < deadline:
            time.sleep(0.05)
        self.assertFalse(is_running(engine))

    def test_python_says_that_it_died_and_a_new_session_gets_a_new_one(self):
        process, engine = self.start(
            "step = tf.FIFOQueue(1, 'int32').dequeue()\nprint('ready')\n"
            "try: session.run(step)\nexcept tf.errors.InternalError as error: print(error)\n"
            "session.close()\ntf.reset_default_graph()\nprint(tf.Session().run(tf.constant(42)))"
        )
        os.kill(engine, signal.SIGKILL)
        self.assertRegex(process.stdout.read(), r"the engine .* was killed by signal 9.*\n42\n")

    def test_a_job_that_is_told_to_end_can_still_save(self):
        process, engine = self.start(
            "import signal, time\n"
            "signal.signal(signal.SIGTERM, lambda *_: exit(int(session.run(tf.constant(7)))))\n"
            "print('ready')\ntime.sleep(60)"
        )
        os.killpg(process.pid, signal.SIGTERM)
        self.assertEqual(7, process.wait())
        self.assertFalse(is_running(engine))

    def test_python_ends_quietly_beside_a_blocked_queue_runner(self):
        code = "tf.train.range_input_producer(9)\ntf.train.start_queue_runners(session)\n"
        code += "import time\ntime.sleep(1)"
        self.assertNotIn(
            "Traceback", run(with_engine("1.15"), "-c", START + code, timeout=60).stderr
        )

    def test_with_a_grant_nothing_computes_on_the_cpu_unless_that_is_allowed(self):
        code = """if True:
            import tensorflow as tf
            server = tf.train.Server.create_local_server
            for start in (server, tf.enable_eager_execution, tf.Session):
                try: start()
                except RuntimeError as error: print(error)"""
        said = run(with_engine("1.15"), "-c", code, env=GRANTED).stdout
        self.assertRegex(said, "granted.*Server.*\n.*granted.*eager.*\n.*granted.*finds no GPU")
        said = run(
            with_engine("1.15"), "-c", START, env={**GRANTED, "TFBUNDLE_ALLOW_CPU": 1}
        ).stderr
        self.assertIn("so this runs on the CPU", said)

    def test_an_overlay_takes_a_package_that_requires_tensorflow_and_uses_the_engine(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        mine = wheel("mine", {"mine.py": START}, requires=["tensorflow"])
        (folder / mine.file).write_bytes(mine.data)
        run(TFBUNDLE, "overlay", with_engine("1.15").parents[1], folder / "own")
        run(folder / "own/bin/pip", "install", "--no-index", folder / mine.file)
        self.assertIn("the engine", run(folder / "own/bin/python", "-c", "import mine").stderr)

    def test_the_gpu_checks_recorded_graph_trains_on_the_cpu_and_needs_the_gpu_that_it_names(self):
        folder = with_engine("1.15").parents[1] / "libexec/tfbundle/engine"
        command = [with_engine("1.15"), ROOT / "tools/gpu-check/check_engine.py"]
        command += [folder / "tfbundle-engine", folder / "libtensorflow_cc.so.2"]
        self.assertIn("passed", run(*command, "CPU").stdout)
        self.assertIn("Cannot assign a device", run(*command, "GPU", status=1).stderr)

    def test_it_lacks_each_operation_that_the_build_warns_of(self):
        names = sorted(
            {one for one in read_table("names.json")["engine_lacks"].values() if " " not in one}
        )
        code = "import sys, tensorflow, _tfbundle_tf1_engine as e\n"
        code += "print(e.current().call(e.LACKS, 0, [e.join_names(sys.argv[1:])])[2][0].decode())"
        said = run(with_engine("1.15"), "-c", code, "Conv2D", *names).stdout
        self.assertEqual(names, said.split("\0")[:-1])
