"""Checks TensorFlow 2.x. Importing is not enough: unpinned h5py and gast break later."""

import numpy
import tensorflow as tf


def expect(what: str, actual: object, wanted: object) -> None:
    if actual != wanted:
        raise SystemExit("{}: got {!r}, expected {!r}".format(what, actual, wanted))
    print("{}: {}".format(what, actual))


def magnitude(x: "tf.Tensor") -> "tf.Tensor":
    if x < 0:
        x = -x
    return x


expect("10 + 32", int(tf.constant(10) + tf.constant(32)), 42)
# Without AutoGraph the `if` on a tensor could not be traced.
expect("AutoGraph", int(tf.function(magnitude)(tf.constant(-7))), 7)

inputs = numpy.linspace(-1, 1, 32, dtype="float32").reshape(-1, 1)
model = tf.keras.Sequential([tf.keras.Input(shape=(1,)), tf.keras.layers.Dense(1)])
model.compile(optimizer=tf.keras.optimizers.SGD(0.2), loss="mse")
model.fit(inputs, 2 * inputs + 1, epochs=60, verbose=0)
model.save("model.h5")
prediction = tf.keras.models.load_model("model.h5", compile=False)(numpy.array([[3.0]]))
expect("Keras, 2 * 3 + 1", round(float(prediction[0][0])), 7)
