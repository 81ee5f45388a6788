#include "run/require_gpu.h"

#include "common/bundle.h"

enum {
    FIRST_VERDICT = 10,
    SLOW_NETWORK = 19,
    NO_VERDICT = 126 /* From this status on, the probe did not start or was killed. */
};

void require_gpu(const char *root, bool pick, const char *timeout)
{
    const char *probe = format("%s/bin/tfbundle-check", root);
    const char *words[] = {
        probe, "--quiet", pick ? "--pick" : "--job", timeout ? "--timeout" : NULL, timeout, NULL
    };
    int verdict = 0;
    const char *names = output_of(probe, (char **)words, &verdict);
    if (verdict >= NO_VERDICT)
        verdict = 1;
    if (verdict >= FIRST_VERDICT && verdict != SLOW_NETWORK && !pick &&
        is_switched_on("TFBUNDLE_ALLOW_CPU")) {
        fputs("tfbundle-run: going on all the same, because TFBUNDLE_ALLOW_CPU is 1\n", stderr);
        return;
    }
    if (verdict != 0)
        fail(verdict, "the probe did not pass, so the command was not started");
    if (*names)
        setenv("CUDA_VISIBLE_DEVICES", format("%.*s", (int)strcspn(names, "\n"), names), 1);
    else if (pick)
        fail(1, "the probe named no GPU");
}
