/* A setup.py or a build backend is someone else's code. It runs without the user's variables, with
 * an empty home and, where the kernel allows it, with no network. It can still open the user's
 * files by their paths. To run one, set `sandbox_in` of base/process.h. */
#pragma once

#include "base/base.h"

/* For code that another tool starts: tfbundle SANDBOX_OPTION FOLDER [NAME=VALUE...] PROGRAM... */
#define SANDBOX_OPTION "--run-in-sandbox"

struct sandbox {
    const char *home;
    const char *user_map, *group_map;
};

/* Makes the home inside `folder`, and adds the variables that name it to `environment`. */
int sandbox_create(struct arena *arena, const char *folder, struct sandbox *sandbox,
                   struct texts *environment, struct error *err);
/* Tells whether sandboxed code may inherit this variable. */
bool sandbox_passes_on(const char *name);
/* Takes this process off the network. It allocates nothing, so it may follow a fork. */
void sandbox_leave_network(const struct sandbox *sandbox);
