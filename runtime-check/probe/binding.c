#include "probe/binding.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

const char *binding_fill(void *library, const struct binding *table)
{
    const char *missing = NULL;
    for (; table->symbol; table++) {
        void *address = dlsym(library, table->symbol);
        memcpy(table->slot, &address, sizeof(address));
        if (!address && !missing)
            missing = table->symbol;
    }
    return missing;
}

const char *binding_path(void *library)
{
    const struct link_map *map = NULL;
    if (dlinfo(library, RTLD_DI_LINKMAP, &map) != 0)
        return "an unknown file";
    const char *real = realpath(map->l_name, NULL);
    return real ? real : map->l_name;
}
