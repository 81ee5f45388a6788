/* A program that embeds the bundle's Python lacks the interpreter's run path to lib/. */
#pragma once

#include "assemble/assembly.h"

/* Writes the table of the libraries that the start-up hook loads for such a program. */
int preloads_write(struct assembly *assembly, struct error *err);
