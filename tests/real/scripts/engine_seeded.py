"""Prints seeded losses, and what datasets yield. With "plain", TensorFlow 1 computes by itself."""

import contextlib
import sys

import _tfbundle_finder

if sys.argv[1:] == ["plain"]:
    del _tfbundle_finder.AFTER["tensorflow"]

import numpy as np  # noqa: E402
import tensorflow as tf  # noqa: E402

tf.set_random_seed(3)
slim = tf.contrib.slim
images = np.random.RandomState(0).rand(16, 8, 8, 3).astype("float32")
hidden = slim.dropout(slim.batch_norm(slim.conv2d(tf.constant(images), 4, 3)))
cell = tf.nn.rnn_cell.LSTMCell(5)
rows, _ = tf.nn.dynamic_rnn(cell, tf.reshape(hidden, (16, 8, 32)), dtype="float32")
loss = tf.losses.sparse_softmax_cross_entropy(np.arange(16) % 5, rows[:, -1])
step = tf.train.AdamOptimizer(0.01).minimize(loss)
with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    print("losses", *[session.run([loss, step])[0] for _ in range(10)])

data = tf.data.experimental if hasattr(tf.data, "experimental") else tf.contrib.data
numbers = tf.data.Dataset.range(12)
# TensorFlow 1.4 shuffles in another order.
shuffled = numbers if tf.__version__.startswith("1.4.") else numbers.shuffle(7)
ragged = numbers.map(lambda one: tf.fill([tf.cast(one % 3 + 1, "int32")], one))
for dataset in (
    shuffled.batch(5).repeat(2).prefetch(1),
    shuffled.skip(1).take(9).cache(),
    numbers.map(lambda one: tf.random_uniform((), 0, 99, "int32", seed=2)),
    numbers.filter(lambda one: one > 2).shard(2, 1).map(tf.square, num_parallel_calls=2),
    numbers.take(3).interleave(lambda one: numbers.take(one + 1), 2).concatenate(numbers.take(1)),
    tf.data.Dataset.zip((numbers, numbers.skip(1))).flat_map(lambda a, b: numbers.skip(a + b)),
    numbers.batch(4).apply(data.unbatch()).apply(data.ignore_errors()),
    ragged.apply(
        data.group_by_window(lambda _: np.int64(0), lambda _, rows: rows.padded_batch(2, [3]), 4)
    ),
):
    iterator = dataset.make_initializable_iterator()
    item = iterator.get_next()
    print("items", end=" ")
    with tf.Session() as session:
        for _ in range(2):
            session.run(iterator.initializer)
            with contextlib.suppress(tf.errors.OutOfRangeError):
                while True:
                    print(*np.ravel(session.run(item)), end=" ")
    print()
