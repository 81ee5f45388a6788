// A custom op: it doubles every element.
#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/op_kernel.h"

REGISTER_OP("Twice").Input("numbers: int32").Output("doubled: int32");

class Twice : public tensorflow::OpKernel
{
  public:
    using OpKernel::OpKernel;

    void Compute(tensorflow::OpKernelContext *context) override
    {
        const tensorflow::Tensor &input = context->input(0);
        tensorflow::Tensor *output = nullptr;
        OP_REQUIRES_OK(context, context->allocate_output(0, input.shape(), &output));
        for (long i = 0; i < input.NumElements(); i++)
            output->flat<int>()(i) = 2 * input.flat<int>()(i);
    }
};

REGISTER_KERNEL_BUILDER(Name("Twice").Device(tensorflow::DEVICE_CPU), Twice);
