/* This finds the GPU libraries that a framework outside a bundle opens by name. */
#pragma once

#include "formats/elf_file.h"
#include "tables/framework.h"

struct opened {
    const char *cuda; /* The framework was built for this release. It is NULL if unknown. */
    struct texts names;
    bool wheels_first; /* It opens NVIDIA's wheels by path, so no variable outranks them. */
};

/* `path` and `elf` are those of libtensorflow_framework.so. */
struct opened opened_by_tensorflow(struct arena *arena, const char *path,
                                   const struct elf_file *elf);
/* `path` is that of the library in jax_plugins/xla_cudaNN/. */
struct opened opened_by_jax(struct arena *arena, const char *path);
/* PyTorch links its libraries, so this gives only its CUDA. */
struct opened opened_by_torch(struct arena *arena, const char *site_packages);
/* Returns NULL unless the official wheel is installed. Other builds may need another cuDNN. */
const char *opened_wheel_version(struct arena *arena, const char *site_packages,
                                 const struct framework *framework);
