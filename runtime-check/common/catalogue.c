#include "common/catalogue.h"

#include <string.h>

static const struct catalogue_entry x86_64[] = {
#include "common/catalogue.def"
    { 0 },
};

static const struct catalogue_entry aarch64[] = {
#include "common/catalogue_aarch64.def"
    { 0 },
};

const struct catalogue_entry *catalogue_of(const char *machine)
{
    return strcmp(machine, "aarch64") == 0 ? aarch64 : x86_64;
}
