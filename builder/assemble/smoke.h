/* Runs the recipe's smoke test in the staged bundle, on the CPU. */
#pragma once

#include "assemble/assembly.h"

int smoke_run(const struct assembly *assembly, struct error *err);
