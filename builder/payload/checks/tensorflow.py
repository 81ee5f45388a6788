"""Has TensorFlow compute on the first visible GPU, for `tfbundle-check --framework`.

An argument such as CPU names another kind of device. The last line printed is the verdict.
"""

import os
import sys

os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")

import numpy  # noqa: E402
import tensorflow as tf  # noqa: E402
from tensorflow.python.client.device_lib import list_local_devices  # noqa: E402

IMAGE = numpy.random.uniform(-1, 1, (1, 8, 8, 4)).astype("float32")
WEIGHTS = numpy.random.uniform(-1, 1, (4, 4)).astype("float32")


# TensorFlow 1's AutoGraph fails on annotations, so the types are in a comment.
def compute(image, weights):
    # type: (tf.Tensor, tf.Tensor) -> tf.Tensor
    """cuDNN, cuBLAS, and a function that XLA takes from libdevice."""
    convolved = tf.nn.conv2d(image, tf.reshape(weights, (1, 1, 4, 4)), [1, 1, 1, 1], "VALID")
    return tf.sin(tf.matmul(tf.reshape(convolved, (64, 4)), weights))


def run_graph(kind: str, with_xla: bool) -> "numpy.ndarray | None":
    api = tf.compat.v1 if hasattr(tf.compat, "v1") else tf
    config = api.ConfigProto(allow_soft_placement=False)
    config.gpu_options.allow_growth = True
    device = "XLA_" + kind if with_xla else kind
    with tf.Graph().as_default(), api.Session(config=config) as session:
        found = session.list_devices() if hasattr(session, "list_devices") else list_local_devices()
        if device not in [one.device_type for one in found]:
            return None
        # Constants would be folded on the CPU.
        inputs = [api.placeholder("float32", value.shape) for value in (IMAGE, WEIGHTS)]
        with tf.device("/device:{}:0".format(device)):
            output = compute(*inputs)
        return session.run(output, dict(zip(inputs, (IMAGE, WEIGHTS))))


def run_eagerly(kind: str, with_xla: bool) -> "numpy.ndarray | None":
    if not tf.config.experimental.list_physical_devices(kind):
        return None
    tf.config.set_soft_device_placement(False)
    function = compute
    if with_xla:
        release = [int(part) for part in tf.__version__.split(".")[:2]]
        option = "jit_compile" if release >= [2, 5] else "experimental_compile"
        function = tf.function(compute, autograph=False, **{option: True})
    with tf.device("/{}:0".format(kind)):
        output = function(tf.constant(IMAGE), tf.constant(WEIGHTS))
    return output.numpy() if ":{}:".format(kind) in output.device else None


def verdict(kind: str) -> str:
    run = run_graph if tf.__version__[0] in "01" else run_eagerly
    expected = numpy.sin(IMAGE.reshape(64, 4).dot(WEIGHTS).dot(WEIGHTS))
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


def main() -> None:
    try:
        result = verdict(sys.argv[1] if len(sys.argv) > 1 else "GPU")
    except tf.errors.OpError as error:
        sys.excepthook(type(error), error, error.__traceback__)
        result = "failed: " + " ".join(error.message.split())[-400:]
    sys.stderr.flush()
    print("tfbundle-check: " + result, flush=True)
    # Shutting down may print more, and the verdict must stay last.
    os._exit(0 if result.startswith("passed") else 1)


main()
