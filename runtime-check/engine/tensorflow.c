#include "engine/tensorflow.h"

#include <dlfcn.h>

#include "engine/fatal.h"

struct tensorflow tf;

static void *find(void *library, const char *name)
{
    void *function = dlsym(library, name);
    if (!function)
        fatal("its TensorFlow is too old", dlerror());
    return function;
}

void tensorflow_load(const char *library)
{
    void *handle = dlopen(library, RTLD_LAZY | RTLD_GLOBAL);
    if (!handle)
        fatal("cannot load TensorFlow", dlerror());
#define FUNCTION(result, name, parameters) *(void **)&tf.name = find(handle, "TF_" #name);
#include "engine/functions.def"
#undef FUNCTION
}
