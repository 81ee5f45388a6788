"""Calls the searches inside TensorFlow 2.12's XLA directly, since compiling needs a real GPU.

"ptxas" prints the program that XLA chooses. "libdevice" starts a compilation of nothing, which
logs the folder that XLA chooses and then crashes.
"""

import ctypes
import os
import resource
import shutil
import sys

import tensorflow as tf

XLA = ctypes.CDLL(os.path.join(os.path.dirname(tf.__file__), "libtensorflow_cc.so.2"))
STRING = "NSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"


def call(symbol, *arguments):
    """For a constructor, or a function that returns an object: both get its address first."""
    result = ctypes.create_string_buffer(1 << 16)
    getattr(XLA, symbol)(result, *arguments)
    return result


if sys.argv[1] == "ptxas":
    flags = call("_ZN3xla24GetDebugOptionsFromFlagsEv")
    options = call("_ZN3xla3gpu23PtxOptsFromDebugOptionsERKNS_12DebugOptionsE", flags)
    text = ctypes.c_char_p(b"ptxas")
    name = (ctypes.c_size_t * 4)(ctypes.cast(text, ctypes.c_void_p).value, 5, 5)
    folder = ctypes.byref(options, 8)
    found = call(f"_ZN15stream_executor18FindCudaExecutableERK{STRING}S7_", name, folder)
    # A bare name means that XLA will start whatever PATH gives.
    print(os.path.realpath(shutil.which(ctypes.c_char_p.from_buffer(found).value.decode())))
else:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    shape = call("_ZN3xla12ProgramShapeC1Ev")
    config = call("_ZN3xla15HloModuleConfigC1ERKNS_12ProgramShapeEb", shape, 1)
    compiler = call("_ZN3xla3gpu13NVPTXCompilerC1Ev")
    call(
        "_ZN3xla3gpu13NVPTXCompiler19CompileTargetBinaryB5cxx11ERKNS_15HloModuleConfigE"
        "PN4llvm6ModuleESt7variantIJN15stream_executor21CudaComputeCapabilityE"
        "NS9_21RocmComputeCapabilityEEEbPKNS_9HloModuleE",
        *(compiler, config, None, None, None, None, None),
    )
