"""Starts the engine, sends it requests, and reports its end."""

import atexit
import collections
import contextlib
import mmap
import os
import select
import socket
import subprocess
import threading
import weakref

import _tfbundle_tf1_callbacks as callbacks
import _tfbundle_tf1_channel as wire
from _tfbundle import ROOT
from tensorflow.python.framework import errors_impl as errors

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Dict, Iterable, List, Sequence  # noqa: F401

# runtime-check/engine/requests.h describes these.
RUN, SET_UP, EXTEND, DEVICES, CLOSE, DELETE, OPEN, RESET, LACKS, GPUS, SHARE = range(11)
PROGRAM, LIBRARY = ROOT + "/@ENGINE_PROGRAM@", ROOT + "/@ENGINE_LIBRARY@"
INTERRUPTED_STEP_SECONDS, EXIT_SECONDS = 30, 10


def join_names(names: "Iterable[str]") -> bytes:
    return "".join([name + "\0" for name in names]).encode()


class Engine:
    def __init__(self) -> None:
        self.owner, self.is_exiting = os.getpid(), False
        self.sessions = weakref.WeakSet()  # type: Any
        self.ended, self._ending = threading.Event(), ""
        self._process = None  # type: Any
        self._idle = collections.deque()  # type: Any
        self._channels = weakref.WeakSet()  # type: Any
        self._unanswered = threading.local()
        self._control, theirs = socket.socketpair()
        self._control.setblocking(True)
        theirs.setblocking(True)
        # oneDNN rounds differently, and TensorFlow 1's wheels have none.
        variables = dict({"TF_ENABLE_ONEDNN_OPTS": "0"}, **os.environ)
        threading.Thread(target=self._keep, args=(theirs, variables), daemon=True).start()

    def _keep(self, theirs: socket.socket, variables: "Dict[str, str]") -> None:
        """Linux ends the engine with the thread that started it, so this thread lasts."""
        try:
            with theirs:
                self._process = subprocess.Popen(
                    [PROGRAM, LIBRARY, str(theirs.fileno())],
                    stdin=subprocess.DEVNULL,
                    pass_fds=[theirs.fileno()],
                    env=variables,
                )
            with contextlib.suppress(EOFError, OSError):
                while True:
                    end = socket.socket(
                        socket.AF_UNIX, fileno=wire.receive_descriptor(self._control)
                    )
                    threading.Thread(target=callbacks.serve, args=(end,), daemon=True).start()
            self._control.shutdown(socket.SHUT_RDWR)
            status = self._process.wait()
            self._ending = (
                "was killed by signal {}".format(-status)
                if status < 0
                else "ended with status {}".format(status)
            )
        except OSError as error:
            self._ending = "could not start ({})".format(error)
        self.ended.set()
        # A forked child may hold the engine's end of a channel open.
        for channel in list(self._channels):
            channel.socket.shutdown(socket.SHUT_RDWR)

    def _take_channel(self) -> wire.Channel:
        with contextlib.suppress(IndexError):
            return self._idle.pop()  # type: ignore[no-any-return]
        ours, theirs = socket.socketpair()
        with theirs:
            theirs.setblocking(True)
            theirs.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, wire.SOCKET_BUFFER)
            channel = wire.Channel(ours)
            self._channels.add(channel)
            wire.send_descriptor(self._control, theirs.fileno())
        return channel

    def _make_room(self, channel: wire.Channel, values: "Sequence[Any]") -> None:
        size = sum([wire.aligned(value.nbytes) for value in values if wire.is_shared(value)])
        if not size or channel.has_room(wire.ALIGNMENT + size):
            return
        channel.send(SHARE, wire.ALIGNMENT + size, ())
        with open(wire.receive_descriptor(channel.socket), "r+b", buffering=0) as memory:
            channel.segment = mmap.mmap(memory.fileno(), 0)
        channel.receive()

    def _await_interrupted_step(self) -> None:
        """Ctrl-C and signal handlers take effect at once, while their step goes on. A checkpoint
        that they then write must not see that step half done."""
        channel = getattr(self._unanswered, "channel", None)
        if channel:
            waiting = select.poll()
            waiting.register(channel.socket, select.POLLIN)
            waiting.poll(1000 * INTERRUPTED_STEP_SECONDS)

    def _exchange(self, kind: int, number: int, fields: "Any", values: "Any") -> "wire.Message":
        if kind == RUN:
            self._await_interrupted_step()
        channel = self._take_channel()
        self._make_room(channel, values)
        channel.send(kind, number, fields, values)
        if kind == RUN:
            self._unanswered.channel = channel
            channel.reader.peek(1)
            self._unanswered.channel = None
        reply = channel.receive()
        # After an exception a channel is in no known state, and closes with its last reference.
        self._idle.append(channel)
        return reply

    def call(
        self, kind: int, number: int = 0, fields: "Sequence[bytes]" = (), values: "Any" = ()
    ) -> "wire.Message":
        """Raises the OpError that TensorFlow 1 would."""
        if os.getpid() != self.owner:
            raise RuntimeError(
                "tfbundle: a session does not survive a fork; create one in the child process"
            )
        try:
            reply = self._exchange(kind, number, fields, values)
        except (EOFError, ConnectionError):
            self.ended.wait(EXIT_SECONDS)
            text = "tfbundle: the engine that runs this session's graph {}. Its last words, if it "
            text += "had any, are above. Signal 9 usually means that the job ran out of memory."
            reply = errors.INTERNAL, 0, [text.format(self._ending or "stopped").encode()], []
        if reply[0] and kind == RUN and self.is_exiting:
            threading.Event().wait()  # This is a daemon thread, such as a queue runner.
        if reply[0]:
            text = reply[2][0].decode(errors="replace")
            raise errors.exception_type_from_error_code(reply[0])(None, None, text)
        return reply

    def finish(self) -> None:
        """Deleting a session flushes its summary writers, but may wait for a generator."""

        def delete_sessions() -> None:
            for session in list(self.sessions):
                session.delete()

        self.is_exiting = True
        deleter = threading.Thread(target=delete_sessions, daemon=True)
        deleter.start()
        deleter.join(EXIT_SECONDS)
        with contextlib.suppress(OSError):
            self._control.shutdown(socket.SHUT_RDWR)
        self.ended.wait(EXIT_SECONDS)


ENGINES = {}  # type: Dict[int, Engine]
LOCKS = collections.defaultdict(threading.RLock)  # type: Dict[int, Any]


def current() -> Engine:
    """Returns this process's engine. It starts late, because scripts set CUDA's variables late."""
    with LOCKS[os.getpid()]:
        if os.getpid() not in ENGINES or ENGINES[os.getpid()].ended.is_set():
            ENGINES[os.getpid()] = Engine()
        return ENGINES[os.getpid()]


@atexit.register
def _finish() -> None:
    if os.getpid() in ENGINES:
        ENGINES[os.getpid()].finish()
