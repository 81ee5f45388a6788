"""Has PyTorch compute on the first visible GPU, for `tfbundle-check --framework`.

The argument CPU names the other kind of device. The last line printed is the verdict.
The types are in comments, because users' environments may have Python 2.7.
"""

import sys

import torch


def compute(image, weights):
    # type: (torch.Tensor, torch.Tensor) -> torch.Tensor
    """Uses cuDNN, cuBLAS, and one of PyTorch's own kernels."""
    convolved = torch.nn.functional.conv2d(image, weights)
    return torch.sin(torch.mm(weights[:, :, 0, 0], convolved.reshape(4, 64)))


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
    return "passed: PyTorch {} computed on the {}".format(torch.__version__, kind)


try:
    result = verdict(sys.argv[1] if len(sys.argv) > 1 else "GPU")
except RuntimeError as error:
    result = "failed: " + " ".join(str(error).split())[:400]
print("tfbundle-check: " + result)
sys.exit(not result.startswith("passed"))
