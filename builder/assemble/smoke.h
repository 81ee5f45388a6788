#pragma once

#include "assemble/assembly.h"

#define IMPORT_CHECK "share/tfbundle/check_imports.py"

/* Prepares to run the staged Python with no GPU. The caller adds arguments. */
struct process smoke_describe_run(const struct assembly *assembly);
int smoke_run(const struct assembly *assembly, struct error *err);
