#include "common/cuda_releases.h"

#include <limits.h>
#include <string.h>

/* These numbers are from NVIDIA's release notes, and follow no formula. From 13.4 on, a release
 * names only a branch of the driver. */
const struct cuda_release cuda_releases[] = {
    { "7.5", "352.31", NULL, "4.3", 20, 7, "3.5" },
    { "8.0", "367.48", NULL, "5.0", 20, 7, "3.5 6.0" },
    { "9.0", "384.81", NULL, "6.0", 30, 7, "3.5 6.0 7.0" },
    { "9.1", "390.46", NULL, "6.1", 30, 7, "3.5 6.0 7.0" },
    { "9.2", "396.26", NULL, "6.2", 30, 7, "3.5 6.0 7.0" },
    { "10.0", "410.48", NULL, "6.3", 30, 7, "3.5 6.0 7.0" },
    { "10.1", "418.39", NULL, "6.4", 30, 8, "3.5 6.0 7.0" },
    { "10.2", "440.33", NULL, "6.5", 30, 8, "3.5 6.0 7.0" },
    { "11.0", "450.51.05", NULL, "7.0", 35, 9, "6.0 7.0 8.0" },
    { "11.1", "455.23", "450.80.02", "7.1", 35, 9, "6.0 7.0 8.0" },
    { "11.2", "460.27.03", "450.80.02", "7.2", 35, 9, "6.0 7.0 8.0" },
    { "11.3", "465.19.01", "450.80.02", "7.3", 35, 9, "6.0 7.0 8.0" },
    { "11.4", "470.42.01", "450.80.02", "7.4", 35, 11, "6.0 7.0 8.0" },
    { "11.5", "495.29.05", "450.80.02", "7.5", 35, 11, "6.0 7.0 8.0" },
    { "11.6", "510.39.01", "450.80.02", "7.6", 35, 11, "6.0 7.0 8.0" },
    { "11.7", "515.43.04", "450.80.02", "7.7", 35, 11, "6.0 7.0 8.0" },
    { "11.8", "520.61.05", "450.80.02", "7.8", 35, 11, "6.0 7.0 8.0 9.0" },
    { "12.0", "525.60.13", NULL, "8.0", 50, 12, "6.0 7.0 8.0 9.0" },
    { "12.1", "530.30.02", "525.60.13", "8.1", 50, 12, "6.0 7.0 8.0 9.0" },
    { "12.2", "535.54.03", "525.60.13", "8.2", 50, 12, "6.0 7.0 8.0 9.0" },
    { "12.3", "545.23.06", "525.60.13", "8.3", 50, 12, "6.0 7.0 8.0 9.0" },
    { "12.4", "550.54.14", "525.60.13", "8.4", 50, 12, "6.0 7.0 8.0 9.0" },
    { "12.5", "555.42.02", "525.60.13", "8.5", 50, 12, "6.0 7.0 8.0 9.0" },
    { "12.6", "560.28.03", "525.60.13", "8.5", 50, 12, "6.0 7.0 8.0 9.0" },
    { "12.8", "570.26", "525.60.13", "8.7", 50, 12, "7.0 8.0 9.0 10.0 12.0" },
    { "12.9", "575.51.03", "525.60.13", "8.8", 50, 12, "7.0 8.0 9.0 10.0 12.0" },
    { "13.0", "580.65.06", NULL, "9.0", 75, 13, "7.5 8.0 9.0 10.0 12.0" },
    { "13.1", "590.44.01", "580.65.06", "9.1", 75, 13, "7.5 8.0 9.0 10.0 12.0" },
    { "13.2", "595.45.04", "580.65.06", "9.2", 75, 13, "7.5 8.0 9.0 10.0 12.0" },
    { "13.3", "610.43.02", "580.65.06", "9.3", 75, 13, "7.5 8.0 9.0 10.0 12.0" },
    { "13.4", "615", "580.65.06", "9.4", 75, 13, "7.5 8.0 9.0 10.0 12.0" },
    { "13.5", "620", "580.65.06", "9.5", 75, 13, "7.5 8.0 9.0 10.0 12.0" },
    { 0 },
};

const struct cuda_release *cuda_release_find(const char *name)
{
    for (const struct cuda_release *release = cuda_releases; name && release->name; release++) {
        if (strcmp(release->name, name) == 0)
            return release;
    }
    return NULL;
}

const struct cuda_release *cuda_release_for(const char *name)
{
    const struct cuda_release *found = cuda_release_at_level(name ? cuda_level(name) : INT_MAX);
    return found ? found : cuda_releases;
}

const char *cuda_first_driver(const char *name, const char *toolkit)
{
    const struct cuda_release *release = cuda_release_find(name);
    /* Later updates of a release run on its first driver, but this one came with its own. */
    if (cuda_level(name) == 8000 && toolkit && version_compare(toolkit, "8.0.61") == 0)
        return "375.26";
    return release ? release->driver : NULL;
}

int cuda_level(const char *name)
{
    return name ? 1000 * version_part(name, 0) + 10 * version_part(name, 1) : 0;
}

const struct cuda_release *cuda_release_at_level(int level)
{
    const struct cuda_release *found = NULL;
    for (const struct cuda_release *release = cuda_releases; release->name; release++) {
        if (cuda_level(release->name) <= level)
            found = release;
    }
    return found;
}

/* "470.82" may be 470.82.01, so only the parts that were given count. */
static int reaches(const char *driver, const char *floor)
{
    int order = 0;
    for (int index = 0; order == 0 && driver; index++, driver = strchr(driver + 1, '.'))
        order = version_part(driver + (index > 0), 0) - version_part(floor, index);
    return order >= 0;
}

int cuda_level_of_driver(const char *driver)
{
    int level = 0;
    for (const struct cuda_release *release = cuda_releases; release->name; release++) {
        if (reaches(driver, release->driver))
            level = cuda_level(release->name);
    }
    return level;
}

enum driver_fit cuda_driver_fit(const struct gpu_stack *stack, int driver_level, const char *driver)
{
    const struct cuda_release *release = cuda_release_find(stack->cuda);
    const char *floor = release ? release->compatible_driver : NULL;
    int level = cuda_level(stack->cuda);
    /* A level cannot tell the drivers of one release's updates apart. */
    if (release && stack->driver && strcmp(stack->driver, release->driver) != 0 && *driver &&
        !reaches(driver, stack->driver))
        return DRIVER_TOO_OLD;
    if (driver_level >= level)
        return DRIVER_FITS;
    if (level >= 11000 && driver_level / 1000 == level / 1000 &&
        (!floor || !*driver || reaches(driver, floor)))
        return DRIVER_MINOR_COMPATIBLE;
    return DRIVER_TOO_OLD;
}
