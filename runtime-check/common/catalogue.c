#include "common/catalogue.h"

const struct catalogue_entry catalogue[] = {
#include "common/catalogue.def"
    { 0 },
};
