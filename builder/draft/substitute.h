/* Where the nodes or an option make a stack take the place of the project's own, results may
 * change. This says so, and keeps what it can as it was. docs/new-gpus.md gives the steps. */
#pragma once

#include "draft/choice.h"
#include "draft/draft.h"

/* Sets the draft's summary and `asked`, and adds notes and variables to its project. */
void substitute_describe(const struct choice_request *request, const struct choice *choice,
                         struct draft *draft);
