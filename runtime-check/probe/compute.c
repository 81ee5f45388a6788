#include "probe/compute.h"

#include <time.h>

#include "common/bundle.h"
#include "probe/gpu.h"
#include "probe/library_api.h"

enum {
    VALUES = 1024, /* Each array has room for this many. */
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

/* Inputs are small whole numbers, so every order of summing is exact, in TF32 too. */
struct problem {
    const char *name;
    const struct cuda *cuda;
    const struct needs *needs;
    struct gpu_findings *gpu;
    float a[VALUES], b[VALUES], expected[VALUES], output[VALUES];
    int output_count;
    float *device[3]; /* These hold a, b and the output on the GPU. */
};

static const float one = 1, zero = 0;

static void invent_inputs(struct problem *problem)
{
    unsigned short state[] = { (unsigned short)time(NULL), (unsigned short)getpid(), 1 };
    for (int i = 0; i < VALUES; i++) {
        problem->a[i] = (float)(nrand48(state) % 15 - 7);
        problem->b[i] = (float)(nrand48(state) % 15 - 7);
        problem->output[i] = 0.5F; /* This is never a right answer. */
    }
}

/* Records a failure and returns false. With `may_be_memory`, a nearly full GPU gets the blame. */
static bool report(const struct problem *problem, bool may_be_memory, const char *text)
{
    struct gpu_findings *gpu = problem->gpu;
    if (gpu->outcome.verdict != VERDICT_PASS)
        return false;
    outcome_fail(
        &gpu->outcome, VERDICT_LIBRARIES_FAILED,
        format("%s If nothing is amiss, try another GPU or a newer CUDA.", problem->needs->remedy),
        "%s %s", problem->name, text);
    if (may_be_memory) {
        gpu_measure_memory(problem->cuda, gpu);
        gpu_blame_memory(gpu);
    }
    return false;
}

static bool report_driver(const struct problem *problem, int result)
{
    if (result == CU_OUT_OF_MEMORY && problem->gpu->outcome.verdict == VERDICT_PASS)
        return outcome_full(&problem->gpu->outcome);
    return report(problem, false, format("failed: %s", driver_error_text(problem->cuda, result)));
}

static bool upload(struct problem *problem)
{
    const float *arrays[] = { problem->a, problem->b, problem->output };
    for (int i = 0; i < 3; i++) {
        cu_address address = 0;
        int result = problem->cuda->allocate(&address, sizeof(problem->a));
        THEN(result, problem->cuda->upload(address, arrays[i], sizeof(problem->a)));
        if (result)
            return report_driver(problem, result);
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the libraries take addresses as pointers
        problem->device[i] = (float *)(uintptr_t)address;
    }
    return true;
}

static bool compare(struct problem *problem, int status)
{
    if (status != LIBRARY_OK)
        return report(problem, true, format("failed with status %d", status));
    int result = problem->cuda->synchronize();
    THEN(result, problem->cuda->download(problem->output, (uintptr_t)problem->device[2],
                                         sizeof(problem->output)));
    if (result)
        return report_driver(problem, result);
    int wrong = 0;
    for (int i = 0; i < problem->output_count; i++)
        wrong += problem->output[i] != problem->expected[i];
    return !wrong || report(problem, false,
                            format("differs from the CPU's in %d of %d values", wrong,
                                   problem->output_count));
}

static bool bind(const struct problem *problem, void *library, const struct binding *table)
{
    const char *missing = binding_fill(library, table);
    return !missing || report(problem, false,
                              format("cannot run: %s lacks %s", binding_path(library), missing));
}

bool compute_sgemm(const struct cuda *cuda, const struct needs *needs, void *library,
                   struct gpu_findings *gpu)
{
    struct problem problem = { "the cuBLAS SGEMM", cuda, needs, gpu,
                               .output_count = ROWS * COLUMNS };
    invent_inputs(&problem);
    /* cuBLAS stores columns together. */
    for (int i = 0; i < problem.output_count; i++) {
        for (int k = 0; k < DEPTH; k++)
            problem.expected[i] += problem.a[k * ROWS + i % ROWS] * problem.b[i / ROWS * DEPTH + k];
    }
    struct blas blas, *api = &blas;
    const struct binding table[] = { BLAS_FUNCTIONS(BINDING_ROW){ 0 } };
    if (!bind(&problem, library, table) || !upload(&problem))
        return false;
    void *handle = NULL;
    int status = blas.create(&handle);
    if (status == LIBRARY_OK)
        status = blas.sgemm(handle, BLAS_PLAIN, BLAS_PLAIN, ROWS, COLUMNS, DEPTH, &one,
                            problem.device[0], ROWS, problem.device[1], DEPTH, &zero,
                            problem.device[2], ROWS);
    return compare(&problem, status);
}

static int convolve(const struct dnn *dnn, const struct problem *problem)
{
    void *handle = NULL, *input = NULL, *filter = NULL, *convolution = NULL, *output = NULL;
    /* The descriptors need no GPU, but make cuDNN 8 load its parts. So they come first. */
    int status = dnn->create_tensor(&input);
    THEN(status, dnn->create_tensor(&output));
    THEN(status, dnn->create_filter(&filter));
    THEN(status, dnn->create_convolution(&convolution));
    THEN(status, dnn->create(&handle));
    THEN(status, dnn->set_tensor(input, DNN_NCHW, DNN_FLOAT, 1, CHANNELS, HEIGHT, WIDTH));
    THEN(status, dnn->set_tensor(output, DNN_NCHW, DNN_FLOAT, 1, FILTERS, OUT_HEIGHT, OUT_WIDTH));
    THEN(status, dnn->set_filter(filter, DNN_FLOAT, DNN_NCHW, FILTERS, CHANNELS, SPAN, SPAN));
    THEN(status,
         dnn->set_convolution(convolution, 0, 0, 1, 1, 1, 1, DNN_CROSS_CORRELATION, DNN_FLOAT));
    if (status)
        return status;
    return dnn->convolve(handle, &one, input, problem->device[0], filter, problem->device[1],
                         convolution, DNN_IMPLICIT_GEMM, NULL, 0, &zero, output,
                         problem->device[2]);
}

bool compute_convolution(const struct cuda *cuda, const struct needs *needs, void *library,
                         struct gpu_findings *gpu)
{
    enum {
        PLANE = OUT_HEIGHT * OUT_WIDTH,
        WEIGHTS = CHANNELS * SPAN * SPAN
    };
    struct problem problem = { "the cuDNN convolution", cuda, needs, gpu,
                               .output_count = FILTERS * PLANE };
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
    return bind(&problem, library, table) && upload(&problem) &&
           compare(&problem, convolve(&dnn, &problem));
}
