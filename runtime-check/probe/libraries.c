#include "probe/libraries.h"

#include <dlfcn.h>

#include "common/bundle.h"
#include "probe/compute.h"

/* Only the first failure is kept. */
static void *refuse(const struct needs *needs, struct outcome *outcome, const char *advice,
                    const char *problem)
{
    if (outcome->verdict == VERDICT_PASS)
        outcome_fail(outcome, VERDICT_LIBRARIES_FAILED, format("%s%s", advice, needs->remedy), "%s",
                     problem);
    return NULL;
}

static void *open_library(const struct needs *needs, const char *name, int scope,
                          struct outcome *outcome)
{
    void *library = dlopen(name, RTLD_NOW | scope);
    if (!library)
        refuse(needs, outcome, "", format("%s does not load: %s", name, dlerror()));
    return library;
}

/* A bundle's probe has the interpreter's DT_RPATH, so a name resolves here as it does there. */
static void *load(const struct needs *needs, size_t index, struct findings *findings,
                  struct outcome *outcome)
{
    const char *name = needs->libraries.items[index];
    void *library = open_library(needs, needs->is_environment ? needs->paths.items[index] : name,
                                 RTLD_LOCAL, outcome);
    if (!library)
        return NULL;
    const char *path = binding_path(library);
    snprintf(findings->libraries[index].path, sizeof(findings->libraries[index].path), "%s", path);
    if (needs->is_environment || starts_with(path, format("%s/", needs->root)))
        return library;
    return refuse(needs, outcome, "Take it out of LD_PRELOAD if it is there. ",
                  format("%s came from outside the bundle: %s", name, path));
}

/* Before cuDNN 9, a version is 1000 * major + 100 * minor + patch. */
static void check_cudnn_release(const struct needs *needs, void *library, struct outcome *outcome)
{
    size_t (*get_version)(void) = NULL;
    const struct binding table[] = { { "cudnnGetVersion", &get_version }, { 0 } };
    size_t version = binding_fill(library, table) ? 0 : get_version();
    const char *found = format("%zu.%zu", version / 1000, version % 1000 / 100);
    if (strcmp(found, needs->cudnn_release) != 0)
        outcome_fail(outcome, VERDICT_LIBRARIES_FAILED,
                     "Use that cuDNN. 'tfbundle new NAME --tensorflow VERSION' writes a recipe "
                     "that has it.",
                     "this TensorFlow aborts with any cuDNN but %s, and %s is cuDNN %s",
                     needs->cudnn_release, binding_path(library), found);
}

/* Frameworks open cuDNN alone, and it opens its parts when it needs them. It is stricter than the
 * loader about what goes wrong in that, so opening them for it would hide such a fault. */
static bool is_opened_by_cudnn(const char *name)
{
    return starts_with(name, "libcudnn_");
}

void libraries_check(const struct cuda *cuda, const struct needs *needs, struct findings *findings,
                     struct gpu_findings *gpu)
{
    const struct texts *names = &needs->libraries;
    struct outcome *outcome = &gpu->outcome;
    void *blas = NULL, *dnn = NULL;
    for (size_t i = 0; i < needs->preload.count; i++)
        open_library(needs, needs->preload.items[i], RTLD_GLOBAL, outcome);
    for (size_t i = 0; i < names->count; i++) {
        if (is_opened_by_cudnn(names->items[i]))
            continue;
        void *library = load(needs, i, findings, outcome);
        blas = starts_with(names->items[i], "libcublas.so") ? library : blas;
        dnn = starts_with(names->items[i], "libcudnn.so") ? library : dnn;
    }
    if (dnn && needs->cudnn_release && outcome->verdict == VERDICT_PASS)
        check_cudnn_release(needs, dnn, outcome);
    if (outcome->verdict != VERDICT_PASS)
        return;

    /* One failure does not end the stage, so that the report shows each library's state. */
    gpu->sgemm_passed = blas && compute_sgemm(cuda, needs, blas, gpu);
    if (outcome->verdict == VERDICT_BUSY)
        return;
    gpu->convolution_passed = dnn && compute_convolution(cuda, needs, dnn, gpu);
    for (size_t i = 0; i < names->count; i++) {
        if (is_opened_by_cudnn(names->items[i]))
            load(needs, i, findings, outcome);
    }
}
