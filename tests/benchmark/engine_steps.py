"""Prints the seconds that three kinds of call take, and a plain copy of the large feed.

TensorFlow 1 saves the graph in the file that the argument names, and TensorFlow 2 loads it.
"""

import statistics
import sys
import time

import numpy as np
import tensorflow.compat.v1 as tf

IMAGES, LARGE = np.ones((32, 32, 32, 3), "float32"), np.ones((64, 224, 224, 3), "float32")


def build():
    hidden = tf.placeholder("float32", IMAGES.shape, "images")
    for _ in range(2):
        hidden = tf.layers.conv2d(hidden, 16, 3, activation=tf.nn.relu)
    tf.train.AdamOptimizer().minimize(tf.reduce_mean(tf.square(hidden - 1)), name="step")
    tf.identity(tf.placeholder("float32", LARGE.shape, "large")[0, 0, 0, 0], "corner")
    tf.no_op("nothing")
    tf.global_variables_initializer()


def seconds(work, count):
    taken = []
    for _ in range(count):
        started = time.perf_counter()
        work()
        taken.append(time.perf_counter() - started)
    return statistics.median(taken)


with tf.Graph().as_default() as graph, tf.Session() as session:
    if tf.__version__.startswith("1."):
        build()
        with open(sys.argv[1], "wb") as file:
            file.write(graph.as_graph_def().SerializeToString())
    else:
        with open(sys.argv[1], "rb") as file:
            tf.import_graph_def(tf.GraphDef.FromString(file.read()), name="")
    session.run("init")
    copy = LARGE.copy()
    print(
        seconds(lambda: session.run("step", {"images:0": IMAGES}), 300),
        seconds(lambda: session.run("nothing"), 5000),
        seconds(lambda: session.run("corner:0", {"large:0": LARGE}), 50),
        seconds(lambda: np.copyto(copy, LARGE), 50),
    )
