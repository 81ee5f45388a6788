"""Shows the ptxas and the libdevice directory that TensorFlow 2.12's XLA chooses.

Compiling needs a real GPU, so XLA's own searches are called directly, on the flags as XLA parses
them. The second is inside the compiler, which logs its choice and then crashes on the blank module.
"""

import ctypes
import os
import resource
import shutil

import tensorflow as tf

XLA = ctypes.CDLL(os.path.join(os.path.dirname(tf.__file__), "libtensorflow_cc.so.2"))
STRING = "NSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"


def call(function, *arguments):
    """For a function that returns an object, which gets the object's URL first."""
    result = ctypes.create_string_buffer(1 << 16)
    function(result, *arguments)
    return result


def text_of(string):
    return ctypes.c_char_p.from_buffer(string).value


flags = call(XLA._ZN3xla24GetDebugOptionsFromFlagsEv)
options = call(XLA._ZN3xla3gpu23PtxOptsFromDebugOptionsERKNS_12DebugOptionsE, flags)

text = ctypes.c_char_p(b"ptxas")
name = (ctypes.c_size_t * 4)(ctypes.cast(text, ctypes.c_void_p).value, 5, 5)
find_program = XLA[f"_ZN15stream_executor18FindCudaExecutableERK{STRING}S7_"]
# A bare name means that XLA will start whatever PATH gives.
program = shutil.which(text_of(call(find_program, name, ctypes.byref(options, 8))).decode())
print(os.path.realpath(program), flush=True)

# As the compiler does, copy the flags into the configuration. Their place in it is where their
# class's virtual table stands.
shape = call(XLA._ZN3xla12ProgramShapeC1Ev)
config = call(XLA._ZN3xla15HloModuleConfigC1ERKNS_12ProgramShapeEb, shape, 1)
XLA._ZN3xla12DebugOptions8CopyFromERKS0_(
    ctypes.byref(config, config.raw.index(flags.raw[:8])), flags
)
compile_binary = XLA[
    "_ZN3xla3gpu13NVPTXCompiler19CompileTargetBinaryB5cxx11ERKNS_15HloModuleConfigE"
    "PN4llvm6ModuleESt7variantIJN15stream_executor21CudaComputeCapabilityE"
    "NS9_21RocmComputeCapabilityEEEbPKNS_9HloModuleE"
]
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
module, version = (ctypes.create_string_buffer(4096) for _ in range(2))
call(compile_binary, call(XLA._ZN3xla3gpu13NVPTXCompilerC1Ev), config, module, version, 0, None)
