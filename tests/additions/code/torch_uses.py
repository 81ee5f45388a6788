"""Uses each of the three things for which PyTorch wants a compiler. It needs no GPU."""

import torch
import triton
import triton.language as tl
from torch.utils.cpp_extension import load
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def double(values):
    places = values + tl.arange(0, 32)
    tl.store(places, tl.load(places) * 2)


number = torch.tensor([21.0])
print("extension", int(load("twice", ["torch_twice.cu"]).twice(number)))
print("compiled", int(torch.compile(lambda x: x.abs() + x)(number)))
kernel = triton.compile(ASTSource(double, {0: "*fp32"}), target=GPUTarget("cuda", 80, 32))
print("triton", kernel.asm["cubin"][1:4].decode())
