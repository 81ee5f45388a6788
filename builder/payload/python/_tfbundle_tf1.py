"""Makes a TensorFlow 1 for the CPU answer for the engine's GPUs, and compute on them."""

import os
import sys

from _tfbundle_finder import wraps
from _tfbundle_gpu import why_a_gpu_is_granted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, List, Set  # noqa: F401

EAGER = "eager execution cannot use the engine"
SAID = set()  # type: Set[str]


def _stays_on_cpu(cause: str) -> None:
    """Raises an error in a job that was granted a GPU, and says so once anywhere else."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return
    grant = why_a_gpu_is_granted()
    if grant and os.environ.get("TFBUNDLE_ALLOW_CPU") != "1":
        raise RuntimeError(
            "tfbundle: {}, but {}. Set TFBUNDLE_ALLOW_CPU=1 to run on the CPU.".format(grant, cause)
        )
    if sys.stderr and cause not in SAID:
        SAID.add(cause)
        sys.stderr.write("tfbundle: {}, so this runs on the CPU.\n".format(cause))


def _check_devices(remote: "Any", config: "Any") -> None:
    # A count of 0 is the user's wish only if there are GPUs, for 1.14 and 1.15 fill in their count.
    if config is not None and dict(config.device_count).get("GPU") == 0 and _describe_gpus():
        return
    if not any(device.device_type == "GPU" for device in remote.list_devices()):
        _stays_on_cpu("the engine finds no GPU ('tfbundle-check' tells why)")


def _describe_gpus() -> "List[str]":
    import _tfbundle_tf1_engine as engines

    return engines.current().call(engines.GPUS)[2][0].decode().splitlines()


def _list_local_devices(real: "Any", session_config: "Any" = None) -> "List[Any]":
    from _tfbundle_tf1_session import Remote
    from tensorflow.core.framework.device_attributes_pb2 import DeviceAttributes

    gpus = _describe_gpus()
    if session_config and session_config.gpu_options.visible_device_list:
        chosen = session_config.gpu_options.visible_device_list.split(",")
        gpus = [gpus[int(number)] for number in chosen if int(number) < len(gpus)]
    found = []
    for name, kind, size, incarnation in Remote(None, session_config).list_devices():
        name = name[name.index("/device:") :]
        found.append(
            DeviceAttributes(
                name=name, device_type=kind, memory_limit=size, incarnation=incarnation
            )
        )
        if kind == "GPU" and gpus:
            found[-1].physical_device_desc = gpus.pop(0)
    return found


def _list_physical_devices(real: "Any") -> "List[bytes]":
    gpus = ["/physical_device:GPU:{}".format(number) for number in range(len(_describe_gpus()))]
    return list(real()) + [name.encode() for name in gpus]


def _refuse(owner: "Any", attribute: str, cause: str) -> None:
    @wraps(owner, attribute)
    def checked(real: "Any", *arguments: "Any", **options: "Any") -> "Any":
        _stays_on_cpu(cause)
        return real(*arguments, **options)


def after_tensorflow(tensorflow: "Any") -> None:
    import _tfbundle_tf1_session as sessions
    from tensorflow.python.client import device_lib
    from tensorflow.python.eager import context
    from tensorflow.python.framework import ops, test_util
    from tensorflow.python.training import server_lib

    sessions.install(_check_devices)
    wraps(device_lib, "list_local_devices")(_list_local_devices)
    wraps(context, "pywrap_tensorflow.TF_ListPhysicalDevices")(_list_physical_devices)
    # Scripts choose their data format by the first, and MirroredStrategy its devices by the second.
    wraps(test_util, "IsGoogleCudaEnabled")(lambda real: True)
    is_eager = getattr(context, "executing_eagerly", None) or context.in_eager_mode
    wraps(context, "num_gpus")(lambda real: real() if is_eager() else len(_describe_gpus()))
    # Each release has some of these names.
    for owner in (tensorflow, ops, context):
        _refuse(owner, "enable_eager_execution", EAGER)
    _refuse(ops, "enable_eager_execution_internal", EAGER)
    _refuse(server_lib.Server, "__init__", "a tf.train.Server cannot use the engine")
