/* libFuzzer calls this. FUZZ_TARGET names the target. */
#include "targets.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct fuzz_target *target;
    if (!target)
        target = fuzz_find(getenv("FUZZ_TARGET"));
    fuzz_run(target, data, size);
    return 0;
}
