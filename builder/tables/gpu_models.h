/* This table gives the compute capability of NVIDIA's GPUs by their names. */
#pragma once

#include "base/base.h"

struct gpu_model {
    const char *name;
    int capability;     /* It is 10 * major + minor. */
    bool is_beside_arm; /* It is sold only with an Arm processor. */
};
DEFINE_LIST(gpu_models, struct gpu_model *);

struct gpu_models gpu_models_list(struct arena *arena);
/* Takes a name as nvidia-smi, Slurm or a person writes it. Returns no model for an unknown one, and
 * several where GPUs share it. */
struct gpu_models gpu_models_find(struct arena *arena, const char *typed);
/* Lists the few names that are most like an unknown one. */
struct texts gpu_models_list_near(struct arena *arena, const char *typed);
