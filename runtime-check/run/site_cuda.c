#include "run/site_cuda.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/bundle.h"
#include "common/settings.h"

/* Returns the release in nvcc's words, or NULL. Starting nvcc would slow every activation. */
static const char *release_in_header(const char *folder)
{
    static const char mark[] = "#define CUDART_VERSION ";
    FILE *file = fopen(format("%s/include/cuda_runtime_api.h", folder), "re");
    int version = 0;
    for (char line[256]; file && !version && fgets(line, sizeof(line), file);) {
        if (strncmp(line, mark, strlen(mark)) == 0)
            version = (int)strtod(line + strlen(mark), NULL);
    }
    if (file)
        fclose(file);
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
    FILE *file = fopen(format("%s/" SETTINGS_SITE_NVCC, bundle), "re");
    char wanted[64] = "";
    bool is_read = file && fgets(wanted, sizeof(wanted), file);
    if (file)
        fclose(file);
    if (!is_read)
        return NULL;
    const char *named[] = { cuda_home, getenv("TFBUNDLE_SAVED_CUDA_HOME"),
                            getenv("TFBUNDLE_SAVED_CUDA_PATH") };
    for (size_t i = 0; i < sizeof(named) / sizeof(named[0]); i++) {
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
