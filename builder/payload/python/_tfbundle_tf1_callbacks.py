"""Runs the functions of py_func, py_function and from_generator for the engine."""

import contextlib
import socket
import traceback

import _tfbundle_tf1_channel as wire
import numpy
from tensorflow.python.eager import context
from tensorflow.python.framework import dtypes, ops
from tensorflow.python.framework import errors_impl as errors
from tensorflow.python.ops import script_ops

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, List

# TensorFlow 1 reports any other exception as UNKNOWN.
CODES = (
    ((ValueError, TypeError), errors.INVALID_ARGUMENT),
    (StopIteration, errors.OUT_OF_RANGE),
    (MemoryError, errors.RESOURCE_EXHAUSTED),
    (NotImplementedError, errors.UNIMPLEMENTED),
)


def _call(token: str, arguments: "List[Any]") -> "List[Any]":
    registry = script_ops._py_funcs
    # Later releases pass a device before the arguments.
    start = [token, None][: registry.__call__.__code__.co_argcount - 2]
    is_eager = type(registry._funcs.get(token)).__name__ == "EagerFunc"
    with context.eager_mode() if is_eager else contextlib.ExitStack():
        if is_eager:
            arguments = [ops.convert_to_tensor(value) for value in arguments]
        results = registry(*start, arguments)
    results = results if isinstance(results, list) else [results]
    values = [numpy.asarray(one.numpy() if hasattr(one, "numpy") else one) for one in results]
    is_none = len(values) == 1 and values[0].shape == () and values[0].item() is None
    return [] if is_none else values


def _check(token: str, values: "List[Any]", expected: bytes) -> None:
    if len(values) != len(expected):
        text = "{} returns {} values, but expects to see {} values."
        raise ValueError(text.format(token, len(values), len(expected)))
    for index, value in enumerate(values):
        if wire.type_of(value) != expected[index]:
            names = [dtypes.as_dtype(one).name for one in (wire.type_of(value), expected[index])]
            text = "{}-th value returned by {} is {}, but expects {}"
            raise TypeError(text.format(index, token, *names))


def serve(end: socket.socket) -> None:
    channel = wire.Channel(end)
    with end, contextlib.suppress(EOFError, OSError):
        while True:
            _, _, (token, expected), arguments = channel.receive()
            try:
                values = _call(token.decode(), arguments)
                _check(token.decode(), values, expected)
                channel.send(errors.OK, 0, (), values)
            except BaseException as error:
                codes = [code for classes, code in CODES if isinstance(error, classes)]
                text = "{}: {}\n{}".format(type(error).__name__, error, traceback.format_exc())
                channel.send((codes + [errors.UNKNOWN])[0], 0, [text.encode(errors="replace")])
