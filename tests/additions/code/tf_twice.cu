// The kernel of tf_twice.cpp.
__global__ void kernel(const float *input, float *output)
{
    output[blockIdx.x] = 2 * input[blockIdx.x];
}

void twice_on_gpu(const float *input, float *output, long count)
{
    kernel<<<count, 1>>>(input, output);
}
