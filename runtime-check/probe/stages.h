/* Runs the probe's stages in order, each in child processes with a time limit. */
#pragma once

#include "probe/needs.h"
#include "probe/turns.h"

struct probe {
    struct needs needs;
    bool framework, pick;
    bool for_job;      /* under a scheduler, every granted GPU must pass */
    int limit_seconds; /* 0 for the defaults */

    struct turns turns;
    struct findings *findings; /* these two are results */
    const char *ptx_isa;       /* of the second kernel; NULL if there is none */
};

void stages_run(struct probe *probe);
