// A PyTorch extension that doubles a tensor, with its own kernel if that is on a GPU.
#include <ATen/cuda/CUDAContext.h>
#include <torch/extension.h>

__global__ void kernel(float *values)
{
    values[blockIdx.x] *= 2;
}

torch::Tensor twice(torch::Tensor input)
{
    if (!input.is_cuda())
        return input * 2;
    torch::Tensor output = input.clone();
    kernel<<<output.numel(), 1, 0, at::cuda::getCurrentCUDAStream()>>>(output.data_ptr<float>());
    return output;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module)
{
    module.def("twice", twice);
}
