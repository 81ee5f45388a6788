/* Restores a damaged bundle from a fresh build of its own lock. */
#pragma once

#include "bundle/repair.h"
#include "workflows/options.h"

/* `recipe` names the bundle's recipe if its own copy is lost, and is otherwise NULL. */
int repair_run(const struct run_options *options, const char *recipe, struct repair *repair,
               struct verdict *verdict, struct error *err);
