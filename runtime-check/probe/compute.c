#include "probe/compute.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "probe/library_api.h"

enum {
    VALUES = 1024, /* room in each array */
    ROWS = 24,
    COLUMNS = 20,
    DEPTH = 32,
    CHANNELS = 3,
    HEIGHT = 10,
    WIDTH = 12,
    FILTERS = 4,
    SPAN = 3,
    OUT_HEIGHT = HEIGHT - SPAN + 1,
    OUT_WIDTH = WIDTH - SPAN + 1,
};

#define TRY_ANOTHER VERIFY_BUNDLE " If it is whole, try another GPU or a newer recipe."

/* Inputs are small whole numbers, so every order of summing is exact, in TF32 too. */
struct problem {
    const char *name;
    float a[VALUES], b[VALUES], expected[VALUES], output[VALUES];
    int output_count;
    float *device[3]; /* a, b and output on the GPU */
};

static const float one = 1, zero = 0;

static void invent_inputs(struct problem *problem)
{
    unsigned short state[] = { (unsigned short)time(NULL), (unsigned short)getpid(), 1 };
    for (int i = 0; i < VALUES; i++) {
        problem->a[i] = (float)(nrand48(state) % 15 - 7);
        problem->b[i] = (float)(nrand48(state) % 15 - 7);
        problem->output[i] = 0.5F; /* never a right answer */
    }
}

static bool upload(const struct cuda *cuda, struct problem *problem, struct outcome *outcome)
{
    const float *arrays[] = { problem->a, problem->b, problem->output };
    for (int i = 0; i < 3; i++) {
        cu_address address = 0;
        int result = cuda->allocate(&address, sizeof(problem->a));
        if (result || (result = cuda->upload(address, arrays[i], sizeof(problem->a))))
            return outcome_fail(
                outcome, result == CU_OUT_OF_MEMORY ? VERDICT_BUSY : VERDICT_LIBRARIES_FAILED,
                "Wait, or use another GPU.", "the data for %s did not reach the GPU: %s",
                problem->name, driver_error_text(cuda, result));
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the libraries take addresses as pointers
        problem->device[i] = (float *)(uintptr_t)address;
    }
    return true;
}

static bool compare(const struct cuda *cuda, struct problem *problem, int status,
                    struct outcome *outcome)
{
    if (status != LIBRARY_OK)
        return outcome_fail(outcome, VERDICT_LIBRARIES_FAILED, TRY_ANOTHER,
                            "%s failed with status %d", problem->name, status);
    int result = cuda->synchronize();
    if (result || (result = cuda->download(problem->output, (uintptr_t)problem->device[2],
                                           sizeof(problem->output))))
        return outcome_fail(outcome, VERDICT_LIBRARIES_FAILED, TRY_ANOTHER, "%s failed: %s",
                            problem->name, driver_error_text(cuda, result));
    int wrong = 0;
    for (int i = 0; i < problem->output_count; i++)
        wrong += problem->output[i] != problem->expected[i];
    return !wrong || outcome_fail(outcome, VERDICT_LIBRARIES_FAILED, TRY_ANOTHER,
                                  "%s differs from the CPU's in %d of %d values", problem->name,
                                  wrong, problem->output_count);
}

static bool bind(void *library, const struct binding *table, struct outcome *outcome)
{
    const char *missing = binding_fill(library, table);
    return !missing || outcome_fail(outcome, VERDICT_LIBRARIES_FAILED, VERIFY_BUNDLE, "%s lacks %s",
                                    binding_path(library), missing);
}

bool compute_sgemm(const struct cuda *cuda, void *library, struct outcome *outcome)
{
    struct problem problem = { .name = "the cuBLAS SGEMM", .output_count = ROWS * COLUMNS };
    invent_inputs(&problem);
    /* cuBLAS stores columns together. */
    for (int i = 0; i < problem.output_count; i++) {
        for (int k = 0; k < DEPTH; k++)
            problem.expected[i] += problem.a[k * ROWS + i % ROWS] * problem.b[i / ROWS * DEPTH + k];
    }
    struct blas blas, *api = &blas;
    const struct binding table[] = { BLAS_FUNCTIONS(BINDING_ROW){ 0 } };
    if (!bind(library, table, outcome) || !upload(cuda, &problem, outcome))
        return false;
    void *handle = NULL;
    int status = blas.create(&handle);
    if (status == LIBRARY_OK)
        status = blas.sgemm(handle, BLAS_PLAIN, BLAS_PLAIN, ROWS, COLUMNS, DEPTH, &one,
                            problem.device[0], ROWS, problem.device[1], DEPTH, &zero,
                            problem.device[2], ROWS);
    return compare(cuda, &problem, status, outcome);
}

static int convolve(const struct dnn *dnn, const struct problem *problem)
{
    void *handle = NULL, *input = NULL, *filter = NULL, *convolution = NULL, *output = NULL;
    int status = dnn->create(&handle);
    if (status || (status = dnn->create_tensor(&input)) || (status = dnn->create_tensor(&output)) ||
        (status = dnn->create_filter(&filter)) ||
        (status = dnn->create_convolution(&convolution)) ||
        (status = dnn->set_tensor(input, DNN_NCHW, DNN_FLOAT, 1, CHANNELS, HEIGHT, WIDTH)) ||
        (status =
             dnn->set_tensor(output, DNN_NCHW, DNN_FLOAT, 1, FILTERS, OUT_HEIGHT, OUT_WIDTH)) ||
        (status = dnn->set_filter(filter, DNN_FLOAT, DNN_NCHW, FILTERS, CHANNELS, SPAN, SPAN)) ||
        (status =
             dnn->set_convolution(convolution, 0, 0, 1, 1, 1, 1, DNN_CROSS_CORRELATION, DNN_FLOAT)))
        return status;
    return dnn->convolve(handle, &one, input, problem->device[0], filter, problem->device[1],
                         convolution, DNN_IMPLICIT_GEMM, NULL, 0, &zero, output,
                         problem->device[2]);
}

bool compute_convolution(const struct cuda *cuda, void *library, struct outcome *outcome)
{
    enum {
        PLANE = OUT_HEIGHT * OUT_WIDTH,
        WEIGHTS = CHANNELS * SPAN * SPAN
    };
    struct problem problem = { .name = "the cuDNN convolution", .output_count = FILTERS * PLANE };
    invent_inputs(&problem);
    for (int i = 0; i < problem.output_count; i++) {
        for (int k = 0; k < WEIGHTS; k++) {
            int channel = k / (SPAN * SPAN), y = i % PLANE / OUT_WIDTH + k / SPAN % SPAN,
                x = i % OUT_WIDTH + k % SPAN;
            problem.expected[i] +=
                problem.a[(channel * HEIGHT + y) * WIDTH + x] * problem.b[i / PLANE * WEIGHTS + k];
        }
    }
    struct dnn dnn, *api = &dnn;
    const struct binding table[] = { DNN_FUNCTIONS(BINDING_ROW){ 0 } };
    return bind(library, table, outcome) && upload(cuda, &problem, outcome) &&
           compare(cuda, &problem, convolve(&dnn, &problem), outcome);
}
