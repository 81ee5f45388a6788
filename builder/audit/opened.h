/* The GPU libraries that a framework outside a bundle opens by name. */
#pragma once

#include "formats/elf_file.h"

struct opened {
    const char *cuda;  /* the release that the framework was built for; NULL if that is unknown */
    struct list names; /* of strings */
};

/* `path` and `elf` are those of libtensorflow_framework.so. */
struct opened opened_by_tensorflow(struct arena *arena, const char *path,
                                   const struct elf_file *elf);
/* `cuda` is the major version in the name of its plug-in. cuDNN is not listed, because the name
 * does not tell which. */
struct opened opened_by_jax(struct arena *arena, const char *cuda);
/* PyTorch links its libraries, so this gives only its CUDA. `package` is its folder. */
struct opened opened_by_torch(struct arena *arena, const char *package);
