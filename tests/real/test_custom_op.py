"""`--dev`: a custom TensorFlow op compiles and loads against a bundle that has been moved."""

import json
from pathlib import Path

from support import real
from support.case import Case, manifest_of, needs, run

FLAGS = "import json, tensorflow as tf; c = tf.sysconfig; "
FLAGS += "print(json.dumps(c.get_compile_flags() + c.get_link_flags()))"
USE = "import tensorflow as tf; print(tf.load_op_library('./op.so').twice([1, 21]).numpy())"


@needs("g++")
class CustomOp(Case):
    def test_it_compiles_against_a_moved_bundle_and_loads_after_another_move(self):
        root = real.build("tf-2.12-cuda11.8", "--dev", "--no-bytecode", "--no-smoke").path
        paths = [file["path"] for file in manifest_of(root)["files"]]
        self.assertIn("lib/python3.9/site-packages/nvidia/cudnn/include/cudnn.h", paths)
        try:
            flags = json.loads(run(root / "bin/python", "-c", FLAGS).stdout)
            source = Path(__file__).with_name("twice_op.cpp")
            run("g++", "-shared", "-fPIC", "-o", self.folder / "op.so", source, *flags)
        finally:
            root.rename(self.bundle)
        self.assertEqual(
            "[ 2 42]\n", run(self.bundle / "bin/python", "-c", USE, cwd=self.folder).stdout
        )
