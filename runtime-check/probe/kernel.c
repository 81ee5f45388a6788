#include "probe/kernel.h"

#include <time.h>

#include "common/bundle.h"

enum {
    BLOCKS = 8,
    THREADS = 128,
    WORDS = BLOCKS * THREADS
};

/* output[i] = input[i] * seed + (input[i] ^ i). Only the version line depends on the bundle. */
static const char body[] =
    ".target sm_30\n"
    ".address_size 64\n"
    ".visible .entry mix(.param .u64 input, .param .u64 output, .param .u32 seed)\n"
    "{\n"
    "  .reg .b32 %r<9>;\n"
    "  .reg .b64 %rd<8>;\n"
    "  mov.u32 %r1, %ctaid.x;\n"
    "  mov.u32 %r2, %ntid.x;\n"
    "  mov.u32 %r3, %tid.x;\n"
    "  mad.lo.u32 %r4, %r1, %r2, %r3;\n"
    "  mul.wide.u32 %rd1, %r4, 4;\n"
    "  ld.param.u64 %rd2, [input];\n"
    "  cvta.to.global.u64 %rd3, %rd2;\n"
    "  add.u64 %rd4, %rd3, %rd1;\n"
    "  ld.global.u32 %r5, [%rd4];\n"
    "  ld.param.u32 %r6, [seed];\n"
    "  xor.b32 %r7, %r5, %r4;\n"
    "  mad.lo.u32 %r8, %r5, %r6, %r7;\n"
    "  ld.param.u64 %rd5, [output];\n"
    "  cvta.to.global.u64 %rd6, %rd5;\n"
    "  add.u64 %rd7, %rd6, %rd1;\n"
    "  st.global.u32 [%rd7], %r8;\n"
    "  ret;\n"
    "}\n";

struct trial {
    uint32_t seed, input[WORDS], expected[WORDS], output[WORDS];
};

/* Every output word starts out wrong, so a launch that does nothing cannot pass. */
static void prepare(struct trial *trial)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    unsigned short state[] = { (unsigned short)now.tv_nsec, (unsigned short)(now.tv_nsec >> 16),
                               (unsigned short)getpid() };
    trial->seed = (uint32_t)jrand48(state) | 1;
    for (uint32_t i = 0; i < WORDS; i++) {
        trial->input[i] = (uint32_t)jrand48(state);
        trial->expected[i] = trial->input[i] * trial->seed + (trial->input[i] ^ i);
        trial->output[i] = ~trial->expected[i];
    }
}

static bool compile(const struct cuda *cuda, const char *isa, void **module,
                    struct outcome *outcome)
{
    char log[512] = "";
    int options[] = { CU_JIT_ERROR_LOG, CU_JIT_ERROR_LOG_SIZE };
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the API passes this size as a pointer
    void *values[] = { log, (void *)(sizeof(log) - 1) };
    int result =
        cuda->load_module(module, format(".version %s\n%s", isa, body), 2, options, values);
    if (result == CU_OUT_OF_MEMORY)
        return outcome_full(outcome);
    if (result == CU_JIT_COMPILER_NOT_FOUND)
        return outcome_fail(
            outcome, VERDICT_DRIVER_BROKEN,
            "Put the directory of libnvidia-ptxjitcompiler.so.1 on LD_LIBRARY_PATH, "
            "or ask the administrators to install it.",
            "the driver's JIT compiler is missing");
    if (result == CU_JIT_COMPILATION_DISABLED)
        return outcome_fail(outcome, VERDICT_DRIVER_BROKEN,
                            "Unset CUDA_DISABLE_PTX_JIT and CUDA_DISABLE_JIT.",
                            "the driver's JIT compiler is disabled");
    log[strcspn(log, "\n")] = '\0';
    return result == CU_SUCCESS || outcome_fail(outcome, VERDICT_KERNEL_FAILED, ASK_ADMINISTRATORS,
                                                "the driver cannot compile PTX %s: %s %s", isa,
                                                driver_error_text(cuda, result), log);
}

static int launch(const struct cuda *cuda, void *module, struct trial *trial)
{
    void *function = NULL;
    cu_address input = 0, output = 0;
    void *parameters[] = { &input, &output, &trial->seed };
    size_t size = sizeof(trial->input);
    int result = cuda->find_function(&function, module, "mix");
    THEN(result, cuda->allocate(&input, size));
    THEN(result, cuda->allocate(&output, size));
    THEN(result, cuda->upload(input, trial->input, size));
    THEN(result, cuda->upload(output, trial->output, size));
    THEN(result, cuda->launch(function, BLOCKS, 1, 1, THREADS, 1, 1, 0, NULL, parameters, NULL));
    THEN(result, cuda->synchronize());
    THEN(result, cuda->download(trial->output, output, size));
    if (input)
        cuda->release(input);
    if (output)
        cuda->release(output);
    return result;
}

bool kernel_run(const struct cuda *cuda, const char *isa, struct outcome *outcome)
{
    struct trial trial;
    void *module = NULL;
    prepare(&trial);
    if (!compile(cuda, isa, &module, outcome))
        return false;
    int result = launch(cuda, module, &trial);
    cuda->unload_module(module);
    if (result == CU_OUT_OF_MEMORY)
        return outcome_full(outcome);
    if (result != CU_SUCCESS)
        return outcome_fail(outcome, VERDICT_KERNEL_FAILED, ASK_ADMINISTRATORS,
                            "the kernel did not run: %s", driver_error_text(cuda, result));
    int wrong = 0;
    for (size_t i = 0; i < WORDS; i++)
        wrong += trial.output[i] != trial.expected[i];
    if (wrong)
        return outcome_fail(outcome, VERDICT_KERNEL_FAILED, ASK_ADMINISTRATORS,
                            "the kernel gave a wrong result in %d of %d words", wrong, WORDS);
    return true;
}
