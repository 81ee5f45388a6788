#include "probe/fabric.h"

#include <dirent.h>

#include "common/bundle.h"

static bool any_entry(const char *path, bool (*test)(const char *entry))
{
    DIR *folder = opendir(path);
    bool is_found = false;
    for (const struct dirent *entry; folder && !is_found && (entry = readdir(folder));)
        is_found = *entry->d_name != '.' && test(format("%s/%s", path, entry->d_name));
    if (folder)
        closedir(folder);
    return is_found;
}

static bool is_slingshot(const char *device)
{
    return starts_with(basename(device), "cxi");
}

static bool is_efa(const char *device)
{
    return find_line(format("%s/device/uevent", device), "DRIVER=efa");
}

/* An Ethernet port shows here too if its card could do RoCE, whether the site has set that up or
 * not. So it does not count. */
static bool is_active_infiniband(const char *port)
{
    return find_line(format("%s/state", port), "4: ACTIVE") &&
           find_line(format("%s/link_layer", port), "InfiniBand");
}

static bool has_infiniband(const char *device)
{
    return any_entry(format("%s/ports", device), is_active_infiniband);
}

struct fabric fabric_find(void)
{
    if (any_entry("/sys/class/cxi", is_slingshot))
        return (struct fabric){ "Slingshot", true };
    if (any_entry("/sys/class/infiniband", is_efa))
        return (struct fabric){ "EFA", true };
    return (struct fabric){ any_entry("/sys/class/infiniband", has_infiniband) ? "InfiniBand"
                                                                               : NULL,
                            false };
}
