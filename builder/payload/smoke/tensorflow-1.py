"""Checks TensorFlow 1.x. Importing is not enough: unpinned h5py and gast break later."""

import numpy
import tensorflow as tf


def expect(what: str, actual: object, wanted: object) -> None:
    if actual != wanted:
        raise SystemExit("{}: got {!r}, expected {!r}".format(what, actual, wanted))
    print("{}: {}".format(what, actual))


# This AutoGraph fails on annotations, so the types are in a comment.
def magnitude(x):
    # type: (tf.Tensor) -> tf.Tensor
    if x < 0:
        x = -x
    return x


with tf.Session() as session:
    expect("10 + 32", session.run(tf.constant(10) + tf.constant(32)), 42)
    autograph = tf.autograph if hasattr(tf, "autograph") else tf.contrib.autograph
    expect("AutoGraph", session.run(autograph.to_graph(magnitude)(tf.constant(-7))), 7)

inputs = numpy.linspace(-1, 1, 32, dtype="float32").reshape(-1, 1)
model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(1,))])
model.compile(optimizer=tf.keras.optimizers.SGD(0.2), loss="mse")
model.fit(inputs, 2 * inputs + 1, epochs=60, verbose=0)
model.save("model.h5")
prediction = tf.keras.models.load_model("model.h5").predict(numpy.array([[3.0]]))
expect("Keras, 2 * 3 + 1", round(float(prediction[0][0])), 7)
