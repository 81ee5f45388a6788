#pragma once

#include <stdio.h>

#include "probe/stages.h"

void report_text(FILE *out, const struct probe *probe);
void report_json(FILE *out, const struct probe *probe);
const char *report_compute_mode(int mode);
/* Returns where a library was loaded from, or in an environment would be, or "". */
const char *report_library_path(const struct probe *probe, size_t index);
