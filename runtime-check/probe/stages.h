/* Runs the probe's stages in order, each in child processes with a time limit. */
#pragma once

#include "probe/needs.h"

struct probe {
    struct needs needs;
    bool framework, pick;
    int limit_seconds;

    struct findings *findings; /* these two are results */
    const char *ptx_isa;       /* of the second kernel; NULL if there is none */
};

void stages_run(struct probe *probe);
