#include "run/site_cuda.h"

#include "common/bundle.h"
#include "common/settings.h"

/* Returns the release in nvcc's words, or NULL. Starting nvcc would slow every activation. */
static const char *release_in_header(const char *folder)
{
    const char *level =
        find_line(format("%s/include/cuda_runtime_api.h", folder), "#define CUDART_VERSION ");
    int version = level ? (int)strtod(level, NULL) : 0;
    return version ? format("release %d.%d", version / 1000, version % 1000 / 10) : NULL;
}

static bool matches(const char *folder, const char *wanted)
{
    char *nvcc = folder && *folder == '/' ? format("%s/bin/nvcc", folder) : NULL;
    if (!nvcc || access(nvcc, X_OK) < 0 || bundle_has(folder, "bin/tfbundle-run"))
        return false;
    const char *release = release_in_header(folder);
    int status = 0;
    if (!release)
        release = output_of(nvcc, (char *[]){ nvcc, "--version", NULL }, &status);
    return strstr(release, wanted);
}

const char *site_cuda_find(const char *bundle, const char *cuda_home)
{
    const char *wanted = read_text(format("%s/" SETTINGS_SITE_NVCC, bundle));
    if (!wanted)
        return NULL;
    const char *named[] = { cuda_home, getenv("TFBUNDLE_SAVED_CUDA_HOME"),
                            getenv("TFBUNDLE_SAVED_CUDA_PATH") };
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        if (matches(named[i], wanted))
            return named[i];
    }
    char *rest = getenv("PATH") ? format("%s", getenv("PATH")) : NULL;
    for (char *entry; (entry = strsep(&rest, ":"));) {
        char *nvcc = *entry == '/' ? realpath(format("%s/nvcc", entry), NULL) : NULL;
        if (nvcc && matches(bundle_root_of(nvcc), wanted))
            return bundle_root_of(nvcc);
    }
    return NULL;
}
