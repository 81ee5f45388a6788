/* This runs the probe's stages in order, each in child processes with a time limit. */
#pragma once

#include "probe/needs.h"
#include "probe/turns.h"

struct probe {
    struct needs needs;
    bool framework, pick;
    bool is_reported;  /* The findings are printed even if the answer is yes. */
    bool for_job;      /* Under a scheduler, every granted GPU must pass. */
    int limit_seconds; /* 0 keeps the defaults. */

    struct turns turns;
    struct findings *findings; /* This and the next receive the results. */
    const char *ptx_isa;       /* The second kernel used this. It is NULL if there was none. */
};

void stages_run(struct probe *probe);
