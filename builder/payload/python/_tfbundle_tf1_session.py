"""Makes each local tf.Session run its graph in the engine.

TensorFlow 1 still checks and flattens the feeds and fetches. Only the methods that would call its
own runtime are replaced, and they are the same from 1.4 to 1.15.
"""

import collections
import contextlib
import os
import re
import threading

import _tfbundle_tf1_channel as wire
import _tfbundle_tf1_engine as engines
import _tfbundle_tf1_graph as graphs
import numpy
from _tfbundle_finder import wraps
from _tfbundle_tf1_engine import join_names
from tensorflow.core.framework import graph_pb2, tensor_pb2
from tensorflow.python.client import session as client
from tensorflow.python.framework import dtypes
from tensorflow.python.framework import errors_impl as errors

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Dict, List, Sequence, Set  # noqa: F401

Device = collections.namedtuple("Device", "name device_type memory_limit_bytes incarnation")
NODE_IN_ERROR = re.compile(r"\{\{node ([^} ]+)\}\}")


def serialize(proto: "Any") -> "Any":
    return proto.SerializeToString() if proto else b""


def names_of(elements: "Any") -> "List[str]":
    return [element.name for element in elements]


def working_directory() -> bytes:
    try:
        return os.getcwdb()
    except FileNotFoundError:
        return b"."


class Remote:
    """A session in the engine."""

    number = 0

    def __init__(self, graph: "Any", config: "Any") -> None:
        self.graph, self.engine = graph, engines.current()
        self._sent, self._functions = set(), set()  # type: Set[int], Set[str]
        self._serializers = {}  # type: Dict[str, str]
        self._lock = threading.RLock()
        self.number = self.engine.call(engines.OPEN, 0, [serialize(config)])[1]
        self.engine.sessions.add(self)

    def _call(self, kind: int, fields: "Sequence[bytes]" = (), values: "Any" = ()) -> "Any":
        if not self.number:
            raise RuntimeError("Attempted to use a closed Session.")
        try:
            return self.engine.call(kind, self.number, fields, values)
        except errors.OpError as error:
            raise self._with_node(error) from None

    def _with_node(self, error: "Any") -> "Any":
        """The operation tells the user which line of the script made it."""
        for name in NODE_IN_ERROR.findall(error.message):
            operation = self.graph._nodes_by_name.get(name)
            if operation is not None:
                return type(error)(operation.node_def, operation, error.message)
        return error

    def extend(self) -> None:
        graph = self.graph
        if len(graph._nodes_by_id) == len(self._sent):
            return
        # This keeps out a loop that another thread has half built.
        no_changes = getattr(graph, "_session_run_lock", lambda: graph._lock)()
        with self._lock:
            with no_changes:
                fresh = sorted(set(graph._nodes_by_id) - self._sent)
                functions = [name for name in list(graph._functions) if name not in self._functions]
                operations = [graph._nodes_by_id[number] for number in fresh]
                definition = graphs.describe(graph, operations, functions)
            graphs.adapt(self.engine, graph, definition)
            self._call(engines.EXTEND, [definition.SerializeToString()])
            self._sent.update(fresh)
            self._functions.update(functions)

    def name_to_fetch(self, tensor: "Any") -> "Any":
        """The C API cannot hand out a resource handle, so an added node serializes it."""
        if tensor.dtype.as_datatype_enum != wire.RESOURCE:
            return tensor.name
        with self._lock:
            if tensor.name not in self._serializers:
                name = "tfbundle/serialize_{}".format(len(self._serializers))
                definition = graph_pb2.GraphDef(versions=self.graph.graph_def_versions)
                node = definition.node.add(name=name, op="SerializeTensor", input=[tensor.name])
                node.attr["T"].type = wire.RESOURCE
                self.extend()
                self._call(engines.EXTEND, [definition.SerializeToString()])
                self._serializers[tensor.name] = name + ":0"
        return self._serializers[tensor.name]

    def run(
        self,
        feeds: "Dict[str, Any]",
        fetches: "Sequence[str]",
        targets: "Sequence[str]",
        options: "Any" = None,
        metadata: "Any" = None,
        handle: str = "",
    ) -> "Any":
        self.extend()
        fields = [working_directory(), handle.encode(), join_names(feeds), join_names(fetches)]
        fields += [join_names(targets), serialize(options)]
        _, _, (reported,), values = self._call(engines.RUN, fields, list(feeds.values()))
        if metadata:
            metadata.ParseFromString(reported)
        for index, name in enumerate(fetches if self._serializers else ()):
            if name in self._serializers.values():
                content = tensor_pb2.TensorProto.FromString(values[index]).tensor_content
                handle_bytes = re.sub(b"^[\x80-\xff]*[\0-\x7f]", b"", content)  # after its length
                values[index] = numpy.frombuffer(handle_bytes, dtypes.np_resource)
        return values

    def set_up(self, *lists: "Sequence[str]") -> "Any":
        self.extend()
        return self._call(engines.SET_UP, [join_names(names) for names in lists])[2][0].decode()

    def list_devices(self) -> "List[Device]":
        rows = map(str.split, self._call(engines.DEVICES)[2][0].decode().splitlines())
        return [Device(name, kind, int(size), int(number)) for name, kind, size, number in rows]

    def close(self) -> None:
        """Cancels the session's steps. An engine that has died, or a parent's, has none of ours."""
        with contextlib.suppress(errors.OpError, RuntimeError):
            self._call(engines.CLOSE)

    def delete(self) -> None:
        self.close()
        with contextlib.suppress(errors.OpError, RuntimeError):
            self._call(engines.DELETE)
        self.number = 0

    def __del__(self) -> None:
        if self.number and not self.engine.is_exiting:
            self.delete()


def _replaces(name: str) -> "Callable[[Any], None]":
    """A session with a target keeps TensorFlow 1's method, because its graph runs elsewhere."""

    def replace(function: "Any") -> None:
        @wraps(client.BaseSession, name)
        def choose(real: "Any", session: "Any", *arguments: "Any", **options: "Any") -> "Any":
            remote = getattr(session, "_tfbundle_remote", None)
            if remote is None:
                return real(session, *arguments, **options)
            return function(session, remote, *arguments, **options)

    return replace


@_replaces("run")
def _run(
    session: "Any",
    remote: Remote,
    fetches: "Any",
    feed_dict: "Any" = None,
    options: "Any" = None,
    run_metadata: "Any" = None,
) -> "Any":
    return session._run(None, fetches, feed_dict, options, run_metadata)


@_replaces("_do_run")
def _do_run(
    session: "Any",
    remote: Remote,
    handle: "Any",
    targets: "Any",
    fetches: "Any",
    feeds: "Any",
    options: "Any",
    metadata: "Any",
) -> "Any":
    if handle and targets:
        raise RuntimeError("partial_run() requires empty target_list.")
    values = {tensor.name: value for tensor, value in feeds.items()}
    names = [remote.name_to_fetch(tensor) for tensor in fetches]
    return remote.run(values, names, names_of(targets), options, metadata, handle or "")


@_replaces("_extend_graph")
def _extend_graph(session: "Any", remote: Remote) -> None:
    remote.extend()


@_replaces("list_devices")
def _list_devices(session: "Any", remote: Remote) -> "List[Device]":
    return remote.list_devices()


@_replaces("partial_run_setup")
def _partial_run_setup(
    session: "Any", remote: Remote, fetches: "Any", feeds: "Any" = None
) -> "Any":
    if session.graph.version == 0:
        raise RuntimeError("The Session graph is empty.")
    feeds = feeds if isinstance(feeds, (list, tuple)) else [feeds] * (feeds is not None)
    # Like a fetch, a feed may be a name or a SparseTensor.
    fed, wanted = (client._FetchHandler(session.graph, one, {}) for one in (feeds, fetches))
    return remote.set_up(
        names_of(fed.fetches()), names_of(wanted.fetches()), names_of(wanted.targets())
    )


@_replaces("make_callable")
def _make_callable(
    session: "Any",
    remote: Remote,
    fetches: "Any",
    feed_list: "Any" = None,
    accept_options: bool = False,
) -> "Any":
    if feed_list is None:
        return lambda options=None, run_metadata=None: session.run(
            fetches, None, options, run_metadata
        )
    if not isinstance(feed_list, (list, tuple)):
        raise TypeError("`feed_list` must be a list or tuple.")
    return lambda *values, **options: session.run(fetches, dict(zip(feed_list, values)), **options)


@_replaces("_make_callable_from_options")
def _make_callable_from_options(session: "Any", remote: Remote, wanted: "Any") -> "Any":
    """Keras calls this. The C API cannot connect two tensors, so the first is fetched and fed."""
    fed, fetches, targets = list(wanted.feed), list(wanted.fetch), list(wanted.target)
    links = [(one.from_tensor, one.to_tensor) for one in getattr(wanted, "tensor_connection", ())]
    sources = sorted({source for source, _ in links})
    options = getattr(wanted, "run_options", None)

    def call(*values: "Any", run_metadata: "Any" = None) -> "Any":
        if len(values) != len(fed):
            text = "Expected {} feed tensors, but got {}".format(len(fed), len(values))
            raise errors.InvalidArgumentError(None, None, text)
        feeds = dict(zip(fed, map(numpy.asarray, values)))
        if links:
            fetched = remote.run(feeds, sources, ())
            # numpy's own type for bytes would drop the NULs at their end.
            found = [numpy.asarray(one, "O" if isinstance(one, bytes) else None) for one in fetched]
            feeds.update(zip(sources, found))
            feeds.update([(target, feeds[source]) for source, target in links])
        return remote.run(feeds, fetches, targets, options, run_metadata)

    return call


def install(check_devices: "Callable[[Remote, Any], None]") -> None:
    @wraps(client.BaseSession, "__init__")
    def create(real: "Any", session: "Any", *arguments: "Any", **options: "Any") -> None:
        real(session, *arguments, **options)
        if not session._target:
            remote = Remote(session.graph, session._config)
            check_devices(remote, session._config)
            session._tfbundle_remote = remote

    @wraps(client.BaseSession, "close")
    def close(real: "Any", session: "Any") -> None:
        real(session)
        if hasattr(session, "_tfbundle_remote"):
            session._closed = True
            session._tfbundle_remote.close()

    real_reset = client.Session.reset

    def reset(target: "Any", containers: "Any" = None, config: "Any" = None) -> None:
        if target:
            real_reset(target, containers, config)
        else:
            names = join_names(map(os.fsdecode, containers or ()))
            engines.current().call(engines.RESET, 0, [serialize(config), names])

    client.Session.reset = staticmethod(reset)
