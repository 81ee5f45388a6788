/* This gets conda's settings in one form, from a tool or else from its files. */
#pragma once

#include "formats/json.h"

/* Returns what `program` reports, passwords included, or NULL. `is_conda` tells conda from mamba,
 * which reports only what was set, unless `with_defaults` asks for more. */
const struct json *conda_settings_ask(struct arena *arena, const char *program, bool is_conda,
                                      bool with_defaults);
/* Reads the usual places of .condarc and .mambarc, for a host where no tool is on PATH. */
const struct json *conda_settings_read(struct arena *arena);
