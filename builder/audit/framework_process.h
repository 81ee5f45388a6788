/* What importing a framework would load in a conda or virtual environment. Nothing is run. */
#pragma once

#include "audit/environment.h"
#include "audit/loader.h"
#include "audit/opened.h"

struct framework_process {
    const struct framework *framework; /* This is NULL if only CUDA's libraries are installed. */
    const char *site_packages;         /* the folder that holds it */
    struct loader loader;
    struct opened opened;
    struct texts problems; /* of strings: why it would not get the GPU */
    bool uses_gpu;
};
DEFINE_LIST(framework_processes, struct framework_process *);

/* One for each framework that is installed, the likeliest to be the user's first. Without any, one
 * for the cuBLAS and cuDNN that the environment holds. */
struct framework_processes framework_processes(struct environment *environment);
