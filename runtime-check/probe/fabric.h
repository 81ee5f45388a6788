/* This finds the node's fast network, from what its kernel shows in /sys. */
#pragma once

#include <stdbool.h>

struct fabric {
    const char *name;   /* It is NULL if the node has only Ethernet. */
    bool needs_plug_in; /* NCCL reaches it only through aws-ofi-nccl. */
};

struct fabric fabric_find(void);
