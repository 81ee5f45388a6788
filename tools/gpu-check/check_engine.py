"""Has the engine train a graph that TensorFlow 1.15 wrote, and compares the losses with 1.15's.

Usage: check_engine.py ENGINE LIBRARY GPU|CPU

Any Python with TensorFlow will do, because that only reads the graph's text.
"""

import socket
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy
from google.protobuf import text_format
from tensorflow.core.framework import graph_pb2

# isort: split
import _tfbundle_tf1_channel as wire

RUN, EXTEND, OPEN = 0, 2, 6  # These are from runtime-check/engine/requests.h.


def call(channel: wire.Channel, kind: int, number: int, fields: Any, values: Any = ()) -> Any:
    channel.send(kind, number, fields, values)
    reply = channel.receive()
    if reply[0]:
        sys.exit("failed: " + reply[2][0].decode())
    return reply


def train(channel: wire.Channel, text: str, kind: str) -> Any:
    graph = text_format.Parse(text, graph_pb2.GraphDef())
    for node in graph.node:
        node.device = f"/device:{kind}:0"
    session = call(channel, OPEN, 0, [b""])[1]
    call(channel, EXTEND, session, [graph.SerializeToString()])
    call(channel, RUN, session, [b".", b"", b"", b"", b"init\0", b""])
    images = numpy.sin(numpy.arange(256, dtype="float32")).reshape(1, 8, 8, 4)
    step = [b".", b"", b"images:0\0", b"loss:0\0", b"step\0", b""]
    return [float(call(channel, RUN, session, step, [images])[3][0]) for _ in range(3)]


def main(engine: str, library: str, kind: str) -> None:
    text = Path(__file__).with_name("engine_graph.pbtxt").read_text()
    expected = [float(word) for word in text.splitlines()[1].split()[2:]]
    (control, theirs), (ours, served) = socket.socketpair(), socket.socketpair()
    command = [engine, library, str(theirs.fileno())]
    with subprocess.Popen(command, pass_fds=[theirs.fileno()]), control:
        wire.send_descriptor(control, served.fileno())
        theirs.close()
        served.close()
        losses = train(wire.Channel(ours), text, kind)
    if not numpy.allclose(losses, expected, rtol=1e-4):
        sys.exit(f"failed: the losses are {losses}, and TensorFlow 1.15's were {expected}")
    print(f"passed: the losses on the {kind} are {losses}")


main(*sys.argv[1:])
