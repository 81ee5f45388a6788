/* This describes what a conda or virtual environment needs of a node, for the probe to read. */
#pragma once

#include "formats/json.h"

int environment_needs_describe(struct arena *arena, const char *folder, struct json **out,
                               struct error *err);
