/* This writes a Slurm job script that probes the node, and then runs a command or JupyterLab. */
#pragma once

#include "base/base.h"

struct job_script {
    const char *name, *root;
    struct texts options; /* These are sbatch's, such as "--time=1:00:00". */
    struct texts command; /* This runs if sbatch is given no command. */
    bool jupyter;
    const char *launcher; /* It is "srun" or "torchrun", or NULL to run the command once. */
    long limit_seconds;   /* It limits each step of the probe. 0 keeps the default. */
};

int job_script_write(struct arena *arena, const struct job_script *job, const char **text,
                     struct error *err);
