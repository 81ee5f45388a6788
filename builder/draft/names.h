#pragma once

#include "inputs/project.h"

/* Gives each dependency the name and the registry that a bundle takes it from, and moves to
 * `left_out` whatever a bundle must not hold. */
int project_translate(struct project *project, struct error *err);
