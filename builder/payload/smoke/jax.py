"""Checks that JAX compiles a gradient, and descends it."""

import jax


def expect(what: str, actual: object, wanted: object) -> None:
    if actual != wanted:
        raise SystemExit("{}: got {!r}, expected {!r}".format(what, actual, wanted))
    print("{}: {}".format(what, actual))


def loss(line: "jax.Array") -> "jax.Array":
    inputs = jax.numpy.linspace(-1, 1, 32)
    return ((line[0] * inputs + line[1] - (2 * inputs + 1)) ** 2).mean()


jax.config.update("jax_platforms", "cpu")
expect("10 + 32", int(jax.numpy.add(10, 32)), 42)
line, gradient = jax.numpy.zeros(2), jax.jit(jax.grad(loss))
for _ in range(60):
    line = line - 0.2 * gradient(line)
expect("Trained, 2 * 3 + 1", round(float(line[0] * 3 + line[1])), 7)
