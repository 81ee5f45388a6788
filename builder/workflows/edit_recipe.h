/* `add` and `remove` change a recipe's own text, and lock it. Nothing is written unless that works.
 */
#pragma once

#include "workflows/lock.h"

struct edit_request {
    const char *recipe;
    struct texts added, overrides, omitted, removed;
    bool is_conda, skips_lock;
};

struct edit_result {
    struct recipe *recipe;
    struct lock_result locked; /* This is empty with `skips_lock`. */
};

int edit_recipe_run(const struct run_options *options, const struct edit_request *request,
                    struct edit_result *result, struct error *err);
