"""Has JAX compute on the first visible GPU, for `tfbundle-check --framework`.

The argument CPU names the other kind of device. The last line printed is the verdict.
"""

import os
import sys

# Left alone, JAX takes three quarters of the GPU's memory.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

import jax  # noqa: E402
import numpy  # noqa: E402


def compute(image: "jax.Array", weights: "jax.Array") -> "jax.Array":
    """Uses a convolution, a product, and a function that XLA takes from libdevice."""
    convolved = jax.lax.conv(image, weights, (1, 1), "VALID")
    return jax.numpy.sin(weights[:, :, 0, 0] @ convolved.reshape(4, 64))


def verdict(kind: str) -> str:
    try:
        device = jax.devices(kind.lower())[0]
    except RuntimeError as error:
        print(error, file=sys.stderr)
        return "failed: JAX sees no {}, and would fall back to the CPU".format(kind)
    image = numpy.random.uniform(-1, 1, (1, 4, 10, 10)).astype("float32")
    weights = numpy.random.uniform(-0.5, 0.5, (4, 4, 3, 3)).astype("float32")
    patches = [image[0, :, y : y + 3, x : x + 3].ravel() for y in range(8) for x in range(8)]
    expected = numpy.sin(weights[:, :, 0, 0] @ weights.reshape(4, 36) @ numpy.transpose(patches))
    output = jax.jit(compute)(jax.device_put(image, device), jax.device_put(weights, device))
    # Ampere and later multiply with 10 bits by default.
    if not numpy.allclose(output, expected, atol=0.03):
        return "failed: JAX gave wrong numbers on the {}".format(kind)
    return "passed: JAX {} computed on the {}, through XLA".format(jax.__version__, kind)


try:
    result = verdict(sys.argv[1] if len(sys.argv) > 1 else "GPU")
except RuntimeError as error:
    result = "failed: " + " ".join(str(error).split())[:400]
print("tfbundle-check: " + result)
sys.exit(not result.startswith("passed"))
