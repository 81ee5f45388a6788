/* This explains why an import fails in a new bundle, and looks for a release that cures it. */
#pragma once

#include "assemble/import_test.h"
#include "workflows/options.h"

/* Sets `err`, and returns -1. With `is_project` the remedies are options of the same command. */
int import_advice_fail(const struct run_options *options, const struct assembly *assembly,
                       const struct import_failures *failures, bool is_project, struct error *err);
