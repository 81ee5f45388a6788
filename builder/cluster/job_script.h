/* A Slurm job script that probes the node, and then runs a command or JupyterLab. */
#pragma once

#include "base/list.h"

struct job_script {
    const char *name, *root;
    struct texts options; /* of strings: sbatch's, such as "--time=1:00:00" */
    struct texts command; /* of strings: what runs if sbatch is given none */
    bool jupyter;
    long limit_seconds; /* for each step of the probe; 0 leaves its default */
};

int job_script_write(struct arena *arena, const struct job_script *job, const char **text,
                     struct error *err);
