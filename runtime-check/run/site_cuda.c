#include "run/site_cuda.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/bundle.h"
#include "common/settings.h"

static bool matches(const char *folder, const char *wanted)
{
    char *nvcc = folder && *folder == '/' ? format("%s/bin/nvcc", folder) : NULL;
    int status = 0;
    return nvcc && access(nvcc, X_OK) == 0 && !bundle_has(folder, "bin/tfbundle-run") &&
           strstr(output_of(nvcc, (char *[]){ nvcc, "--version", NULL }, &status), wanted);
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
