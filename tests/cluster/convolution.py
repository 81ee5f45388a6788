"""Trains a small convolutional network, and says which driver the process has loaded."""

import os
import re

import numpy
import tensorflow as tf

tf = tf.compat.v1 if hasattr(tf, "function") else tf
tf.Graph().as_default().__enter__()
images = numpy.random.RandomState(0).rand(8, 6, 6, 1).astype("float32")
weights = tf.Variable(tf.zeros([3, 3, 1, 1]))
loss = tf.reduce_mean(tf.square(tf.nn.conv2d(images, weights, [1, 1, 1, 1], "SAME") - images))
step = tf.train.GradientDescentOptimizer(0.2).minimize(loss)
with open("/proc/self/maps") as maps:
    mapped = set(re.findall(r"(?m) (/.*/(?:libcu|no-device)[^/\n]*)$", maps.read()))
# The driver double cannot run TensorFlow's kernels.
os.environ["CUDA_VISIBLE_DEVICES"] = "-1"
with tf.Session(config=tf.ConfigProto(device_count={"GPU": 0})) as session:
    session.run(weights.initializer)
    for _ in range(400):
        session.run(step)
    print(session.run(tf.constant("Hello")).decode(), session.run(tf.constant(10) + 32))
    print("learnt:", session.run(loss) < 0.01)
print("threads:", os.environ.get("OMP_NUM_THREADS"))
print("\n".join(sorted(mapped)))
