#include "probe/libraries.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "common/bundle.h"
#include "probe/compute.h"

/* This program has the interpreter's DT_RPATH, so a name resolves here as it does there. */
static void *load(const struct needs *needs, const char *name, struct library_findings *found,
                  struct outcome *outcome)
{
    void *library = dlopen(name, RTLD_NOW);
    if (!library) {
        outcome_fail(outcome, VERDICT_LIBRARIES_FAILED, VERIFY_BUNDLE, "%s does not load: %s", name,
                     dlerror());
        return NULL;
    }
    const char *path = binding_path(library);
    snprintf(found->path, sizeof(found->path), "%s", path);
    if (strncmp(path, format("%s/", needs->root), strlen(needs->root) + 1) == 0)
        return library;
    outcome_fail(outcome, VERDICT_LIBRARIES_FAILED,
                 "Take it out of LD_PRELOAD if it is there. " VERIFY_BUNDLE,
                 "%s came from outside the bundle: %s", name, path);
    return NULL;
}

bool libraries_check(const struct cuda *cuda, const struct needs *needs, struct findings *findings,
                     struct gpu_findings *gpu)
{
    void *blas = NULL, *dnn = NULL;
    for (size_t i = 0; i < needs->library_count; i++) {
        const char *name = needs->libraries[i];
        void *library = load(needs, name, &findings->libraries[i], &gpu->outcome);
        if (!library)
            return false;
        if (strncmp(name, "libcublas.so", 12) == 0)
            blas = library;
        if (strncmp(name, "libcudnn.so", 11) == 0)
            dnn = library;
    }
    return (!blas || (gpu->sgemm_passed = compute_sgemm(cuda, blas, &gpu->outcome))) &&
           (!dnn || (gpu->convolution_passed = compute_convolution(cuda, dnn, &gpu->outcome)));
}
