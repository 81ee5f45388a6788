"""Gives the engine the part of a graph that it has not seen, in operations that it has."""

import _tfbundle_tf1_engine as engines
from tensorflow.core.framework import graph_pb2, types_pb2
from tensorflow.python.framework import errors_impl as errors
from tensorflow.python.framework import op_def_registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Dict, Iterable, List, Set  # noqa: F401

# TensorFlow 2 has these under a new name, with the same inputs and attributes.
RENAMED = {"MapAndBatchDatasetV2": "MapAndBatchDataset"}
# It has these too, but fails on them. Their successors take one more input, drop_remainder.
WITHOUT_REMAINDER = ("BatchDataset", "PaddedBatchDataset")


def _mark_stateful(function: "Any") -> None:
    """TensorFlow 1.4 leaves this out, and tf.data would then call the function in parallel."""
    known = op_def_registry.get_registered_ops()
    if any(node.op in known and known[node.op].is_stateful for node in function.node_def):
        function.signature.is_stateful = True


def describe(graph: "Any", operations: "List[Any]", functions: "Iterable[str]") -> "Any":
    definition = graph_pb2.GraphDef(versions=graph.graph_def_versions)
    definition.node.extend([operation.node_def for operation in operations])
    for name in functions:
        function = graph._functions[name]
        definition.library.function.extend([function.definition])
        _mark_stateful(definition.library.function[-1])
        if getattr(function, "grad_func_name", None):
            definition.library.gradient.add(
                function_name=name, gradient_func=function.grad_func_name
            )
    return definition


def _upgrade_batch(nodes: "Any", node: "Any", is_in_function: bool) -> None:
    flag = nodes.add(name=node.name + "/tfbundle_drop_remainder", op="Const")
    flag.attr["dtype"].type = flag.attr["value"].tensor.dtype = types_pb2.DT_BOOL
    flag.attr["value"].tensor.bool_val.append(False)
    data_inputs = sum(not name.startswith("^") for name in node.input)
    node.input.insert(data_inputs, flag.name + ":output:0" * is_in_function)
    node.op += "V2"


def adapt(engine: engines.Engine, graph: "Any", definition: "Any") -> None:
    """Upgrades old operations, and refuses the graph if the engine lacks one."""
    users = {}  # type: Dict[str, str]
    lists = [definition.node] + [one.node_def for one in definition.library.function]
    for index, nodes in enumerate(lists):
        for node in list(nodes):
            node.op = RENAMED.get(node.op, node.op)
            if node.op in WITHOUT_REMAINDER:
                _upgrade_batch(nodes, node, index > 0)
            users.setdefault(node.op, node.name)
    wanted = sorted(set(users) - set(graph._functions))
    lacking, version = engine.call(engines.LACKS, 0, [engines.join_names(wanted)])[2]
    names = lacking.decode().split("\0")[:-1]
    if not names:
        return
    text = (
        "tfbundle: this bundle runs graphs on TensorFlow {}, which lacks the operation {}, so "
        "nothing was run. Leave that out of the graph, or use a bundle with TensorFlow 1's own "
        "CUDA, on a GPU older than Ampere or on the CPU."
    )
    # The operation tells the user which line of the script made it.
    first = graph._nodes_by_name.get(users[names[0]])
    raise errors.NotFoundError(
        first and first.node_def, first, text.format(version.decode(), ", ".join(names))
    )
