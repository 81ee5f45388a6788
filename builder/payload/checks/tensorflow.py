"""Has TensorFlow compute on the first visible GPU, for `tfbundle-check --framework`.

An argument such as CPU names another kind of device. The last line printed is the verdict.
The types are in comments, because users' environments may have Python 2.7.
"""

import os
import sys
import traceback

os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")

import numpy  # noqa: E402
import tensorflow as tf  # noqa: E402
from tensorflow.python.client.device_lib import list_local_devices  # noqa: E402

IMAGE = numpy.random.uniform(-1, 1, (1, 10, 10, 4)).astype("float32")
# TensorFlow would send a 1x1 filter to cuBLAS, and never call cuDNN.
WEIGHTS = numpy.random.uniform(-0.5, 0.5, (3, 3, 4, 4)).astype("float32")
INPUTS = (IMAGE, WEIGHTS, WEIGHTS[0, 0])


def compute(image, weights, mixer):
    # type: (tf.Tensor, tf.Tensor, tf.Tensor) -> tf.Tensor
    """Uses cuDNN, cuBLAS, and a function that XLA takes from libdevice."""
    convolved = tf.nn.conv2d(image, weights, [1, 1, 1, 1], "VALID")
    return tf.sin(tf.matmul(tf.reshape(convolved, (64, 4)), mixer))


def run_graph(kind, with_xla):
    # type: (str, bool) -> numpy.ndarray | None
    api = tf.compat.v1 if hasattr(tf.compat, "v1") else tf
    config = api.ConfigProto(allow_soft_placement=False)
    config.gpu_options.allow_growth = True
    device = "XLA_" + kind if with_xla else kind
    with tf.Graph().as_default(), api.Session(config=config) as session:
        found = session.list_devices() if hasattr(session, "list_devices") else list_local_devices()
        if device not in [one.device_type for one in found]:
            return None
        # Constants would be folded on the CPU.
        inputs = [api.placeholder("float32", value.shape) for value in INPUTS]
        with tf.device("/device:{}:0".format(device)):
            output = compute(*inputs)
        return numpy.asarray(session.run(output, dict(zip(inputs, INPUTS))))


def run_eagerly(kind, with_xla):
    # type: (str, bool) -> numpy.ndarray | None
    release = [int(part) for part in tf.__version__.split(".")[:2]]
    # In 2.0 a function cannot ask for XLA, which has devices of its own instead.
    device = "XLA_" + kind if with_xla and release == [2, 0] else kind
    if not tf.config.experimental.list_physical_devices(device):
        return None
    tf.config.set_soft_device_placement(False)
    function = compute
    if with_xla and device == kind:
        option = "jit_compile" if release >= [2, 5] else "experimental_compile"
        function = tf.function(compute, autograph=False, **{option: True})
    with tf.device("/device:{}:0".format(device)):
        output = function(*[tf.constant(value) for value in INPUTS])
    return output.numpy() if output.device.endswith(kind + ":0") else None


def verdict(kind):
    # type: (str) -> str
    run = run_graph if tf.__version__[0] in "01" else run_eagerly
    shifts = [(y, x) for y in range(3) for x in range(3)]
    convolved = sum(IMAGE[0, y : y + 8, x : x + 8].dot(WEIGHTS[y, x]) for y, x in shifts)
    expected = numpy.sin(numpy.reshape(convolved, (64, 4)).dot(WEIGHTS[0, 0]))
    plain = run(kind, False)
    if plain is None:
        return "failed: TensorFlow sees no {}, and would fall back to the CPU".format(kind)
    compiled = run(kind, True)
    if compiled is None and run is run_eagerly:
        return "failed: XLA did not compute on the {}".format(kind)
    for how, output in (("TensorFlow", plain), ("XLA", compiled)):
        # Ampere and later multiply with 10 bits by default.
        if output is not None and not numpy.allclose(output, expected, atol=0.03):
            return "failed: {} gave wrong numbers on the {}".format(how, kind)
    xla = "it has no XLA" if compiled is None else "through XLA too"
    return "passed: TensorFlow {} computed on the {}; {}".format(tf.__version__, kind, xla)


def main():
    # type: () -> None
    try:
        result = verdict(sys.argv[1] if len(sys.argv) > 1 else "GPU")
    except tf.errors.OpError as error:
        traceback.print_exc()
        result = "failed: " + " ".join(error.message.split())[-400:]
    sys.stderr.flush()
    print("tfbundle-check: " + result)
    sys.stdout.flush()
    # Shutting down may print more, and the verdict must stay last.
    os._exit(0 if result.startswith("passed") else 1)


main()
