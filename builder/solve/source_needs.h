/* This reads what it takes to build a source archive. Nothing in the archive is run. */
#pragma once

#include "solve/solve.h"

/* `*needs` is what payload/host/read_source.py prints. */
int solve_inspect_source(struct solve *solve, const struct locked_package *source,
                         struct json **needs, struct error *err);
