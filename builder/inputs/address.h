#pragma once

#include "inputs/project.h"

/* Returns a URL without its passwords and tokens, and notes where those belong. */
const char *address_to_store(struct project *project, const char *place, const char *typed);
/* Does the same, with no note, for each URL in whole lines of a requirements file. */
struct texts address_lines_to_store(struct arena *arena, const struct texts *lines);
