// A TensorFlow op that doubles every element, on the CPU or through tf_twice.cu.
#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/op_kernel.h"

void twice_on_gpu(const float *input, float *output, long count);

static void twice_on_cpu(const float *input, float *output, long count)
{
    for (long i = 0; i < count; i++)
        output[i] = 2 * input[i];
}

template <void (*twice)(const float *, float *, long)> class Twice : public tensorflow::OpKernel
{
  public:
    using OpKernel::OpKernel;

    void Compute(tensorflow::OpKernelContext *context) override
    {
        const tensorflow::Tensor &input = context->input(0);
        tensorflow::Tensor *output = nullptr;
        OP_REQUIRES_OK(context, context->allocate_output(0, input.shape(), &output));
        twice(input.flat<float>().data(), output->flat<float>().data(), input.NumElements());
    }
};

REGISTER_OP("Twice").Input("numbers: float").Output("doubled: float");
REGISTER_KERNEL_BUILDER(Name("Twice").Device(tensorflow::DEVICE_CPU), Twice<twice_on_cpu>);
REGISTER_KERNEL_BUILDER(Name("Twice").Device(tensorflow::DEVICE_GPU), Twice<twice_on_gpu>);
