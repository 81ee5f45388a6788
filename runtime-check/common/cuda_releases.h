/* CUDA releases and the drivers that they need, from NVIDIA's release notes. tfbundle reads this
 * table too. No formula gives these numbers. */
#pragma once

#include <stddef.h>
#include <string.h>

struct cuda_release {
    const char *name;
    const char *driver;            /* the first Linux driver released with it */
    const char *compatible_driver; /* the floor under minor-version compatibility, or NULL */
    const char *ptx_isa;
};

static inline const struct cuda_release *cuda_release_find(const char *name)
{
    static const struct cuda_release releases[] = {
        { "7.5", "352.31", NULL, "4.3" },
        { "8.0", "367.48", NULL, "5.0" },
        { "9.0", "384.81", NULL, "6.0" },
        { "9.1", "390.46", NULL, "6.1" },
        { "9.2", "396.26", NULL, "6.2" },
        { "10.0", "410.48", NULL, "6.3" },
        { "10.1", "418.39", NULL, "6.4" },
        { "10.2", "440.33", NULL, "6.5" },
        { "11.0", "450.51.05", NULL, "7.0" },
        { "11.1", "455.23", "450.80.02", "7.1" },
        { "11.2", "460.27.03", "450.80.02", "7.2" },
        { "11.3", "465.19.01", "450.80.02", "7.3" },
        { "11.4", "470.42.01", "450.80.02", "7.4" },
        { "11.5", "495.29.05", "450.80.02", "7.5" },
        { "11.6", "510.39.01", "450.80.02", "7.6" },
        { "11.7", "515.43.04", "450.80.02", "7.7" },
        { "11.8", "520.61.05", "450.80.02", "7.8" },
        { "12.0", "525.60.13", NULL, "8.0" },
        { "12.1", "530.30.02", "525.60.13", "8.1" },
        { "12.2", "535.54.03", "525.60.13", "8.2" },
        { "12.3", "545.23.06", "525.60.13", "8.3" },
        { "12.4", "550.54.14", "525.60.13", "8.4" },
        { "12.5", "555.42.02", "525.60.13", "8.5" },
        { "12.6", "560.28.03", "525.60.13", "8.5" },
        { "12.8", "570.26", "525.60.13", "8.7" },
        { "12.9", "575.51.03", "525.60.13", "8.8" },
        { "13.0", "580.65.06", NULL, "9.0" },
        { "13.1", "590.44.01", "580.65.06", "9.1" },
        { "13.2", "595.45.04", "580.65.06", "9.2" },
    };
    for (size_t i = 0; name && i < sizeof(releases) / sizeof(releases[0]); i++) {
        if (strcmp(releases[i].name, name) == 0)
            return &releases[i];
    }
    return NULL;
}
