"""Has PyTorch compute on the first visible GPU, for `tfbundle-check --framework`.

The argument CPU names the other kind of device. The last line printed is the verdict.
The types are in comments, because users' environments may have Python 2.7.
"""

import os
import sys

import torch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any  # noqa: F401


tl = None  # type: Any


def double(values):
    # type: (Any) -> None
    """This is Triton's kernel."""
    places = values + tl.arange(0, 32)
    tl.store(places, tl.load(places) * 2)


def compute(image, weights):
    # type: (torch.Tensor, torch.Tensor) -> torch.Tensor
    """Uses cuDNN, cuBLAS, and one of PyTorch's own kernels."""
    convolved = torch.nn.functional.conv2d(image, weights)
    return torch.sin(torch.mm(weights[:, :, 0, 0], convolved.reshape(4, 64)))


def try_triton(device):
    # type: (str) -> str
    """Programs that do not use Triton run all the same, so this only adds to the verdict."""
    try:
        triton = __import__("triton")
        language = __import__("triton.language").language
    except ImportError:
        return ""
    # Triton reads a kernel's source, and looks up its names among the globals.
    globals()["tl"] = language
    try:
        values = torch.arange(32.0, device=device)
        triton.jit(double)[(1,)](values)
        if values.sum().item() != 992:
            return "; Triton gave wrong numbers"
    except Exception as error:
        remedy = "; build the bundle with --compilers" if "compiler" in str(error) else ""
        return "; Triton does not work ({}{})".format(" ".join(str(error).split())[:160], remedy)
    return ", and so did Triton"


def verdict(kind):
    # type: (str) -> str
    if kind == "GPU" and not torch.cuda.is_available():
        return "failed: PyTorch sees no GPU"
    device = "cuda" if kind == "GPU" else "cpu"
    image, weights = torch.rand(1, 4, 10, 10) * 2 - 1, torch.rand(4, 4, 3, 3) - 0.5
    # The CPU computes the same convolution as a plain product over each 3x3 patch.
    patches = torch.nn.functional.unfold(image.double(), 3)[0]
    convolved = torch.mm(weights.double().reshape(4, 36), patches)
    expected = torch.sin(torch.mm(weights.double()[:, :, 0, 0], convolved))
    output = compute(image.to(device), weights.to(device)).cpu().double()
    # Ampere and later convolve with 10 bits by default.
    if not torch.allclose(output, expected, atol=0.03):
        return "failed: PyTorch gave wrong numbers on the {}".format(kind)
    triton = try_triton(device) if kind == "GPU" or os.environ.get("TRITON_INTERPRET") else ""
    return "passed: PyTorch {} computed on the {}{}".format(torch.__version__, kind, triton)


try:
    result = verdict(sys.argv[1] if len(sys.argv) > 1 else "GPU")
except RuntimeError as error:
    result = "failed: " + " ".join(str(error).split())[:400]
print("tfbundle-check: " + result)
sys.exit(not result.startswith("passed"))
