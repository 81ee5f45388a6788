#pragma once

#include "assemble/assembly.h"

int smoke_run(const struct assembly *assembly, struct error *err);
