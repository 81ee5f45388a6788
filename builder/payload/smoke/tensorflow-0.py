"""Checks a session, training and a checkpoint in a TensorFlow from before AutoGraph."""

import importlib.util

import numpy
import tensorflow as tf


def expect(what: str, actual: object, wanted: object) -> None:
    if actual != wanted:
        raise SystemExit("{}: got {!r}, expected {!r}".format(what, actual, wanted))
    print("{}: {}".format(what, actual))


inputs = numpy.linspace(-1, 1, 32, dtype="float32")
slope, offset = tf.Variable(0.0), tf.Variable(0.0)
loss = tf.reduce_mean(tf.square(slope * inputs + offset - (2 * inputs + 1)))
step, saver = tf.train.GradientDescentOptimizer(0.2).minimize(loss), tf.train.Saver()
with tf.Session() as session:
    expect("10 + 32", session.run(tf.constant(10) + tf.constant(32)), 42)
    session.run([slope.initializer, offset.initializer])
    for _ in range(60):
        session.run(step)
    checkpoint = saver.save(session, "./model")
with tf.Session() as session:
    saver.restore(session, checkpoint)
    expect("Trained, 2 * 3 + 1", round(float(session.run(slope * 3 + offset))), 7)

keras = importlib.import_module("keras") if importlib.util.find_spec("keras") else None
keras = keras or getattr(tf, "keras", None)
if keras:
    model = keras.models.Sequential([keras.layers.Dense(1, input_shape=(1,))])
    model.compile(optimizer=keras.optimizers.SGD(0.2), loss="mse")
    model.fit(inputs, 2 * inputs + 1, epochs=60, verbose=0)
    model.save("model.h5")
    prediction = keras.models.load_model("model.h5").predict(numpy.array([[3.0]]))
    expect("Keras, 2 * 3 + 1", round(float(prediction[0][0])), 7)
