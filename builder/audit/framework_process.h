/* This works out what importing a framework would load in an environment. Nothing is run. */
#pragma once

#include "audit/environment.h"
#include "audit/loader.h"
#include "audit/opened.h"

struct framework_process {
    const struct framework *framework; /* This is NULL if only CUDA's libraries are installed. */
    const char *site_packages;         /* This directory holds the framework. */
    struct loader loader;
    struct opened opened;
    struct texts problems; /* These say why it would not get the GPU. */
    bool is_engine;        /* It is the engine for TensorFlow 1, and not Python. */
    bool uses_gpu;
};
DEFINE_LIST(framework_processes, struct framework_process *);

/* Returns one process for each installed framework, the likeliest first. Without a framework, it
 * returns one for the cuBLAS and cuDNN that the environment holds. */
struct framework_processes framework_processes(struct environment *environment);
