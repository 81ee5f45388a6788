/* This tells whether a job uses a bundle, from this node's processes and other nodes' notes. */
#pragma once

#include "base/base.h"

struct use_question {
    const char *folder;
    /* A process that only has it activated, or works in it, counts too. So does tfbundle's shell.
     */
    bool counts_idle;
    /* Unless NULL, this part of a path, such as "/tf/current/", led here until that time. */
    const char *link;
    double link_until;
};

/* Returns who uses it, such as "process 4242 (python)", or NULL. */
const char *in_use_by(struct arena *arena, const struct use_question *question);
/* Fails, with the remedy, if a job uses a bundle at the absolute path `folder`. */
int in_use_refuse(const char *folder, struct error *err);
/* Does the same, and then keeps this node's programs from starting there until the returned
 * descriptor is closed. */
int in_use_shut_out(const char *folder, struct error *err);
