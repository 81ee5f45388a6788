#pragma once

#include "inputs/project.h"

/* Gives each dependency the name and the registry that a bundle takes it from, and moves to
 * `left_out` whatever a bundle must not hold. */
void project_translate(struct project *project, bool has_stack);
/* Does that for one dependency. Returns false if it is left out. */
bool project_translate_one(struct project *project, bool has_stack, struct dependency *dependency);
/* project_translate() ends with this. It drops the lines that another on that project overrules. */
void project_settle_duplicates(struct project *project);
