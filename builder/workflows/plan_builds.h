/* These ask the channel and the index whether they have the build that a plan has chosen, and note
 * the answer in its `offers`. */
#pragma once

#include "workflows/plan.h"

/* Asks which builds of PyTorch conda-forge has. Returns false if nothing new was learnt. */
bool plan_ask_for_conda_builds(struct plan *plan);

/* These are rules. */
/* Learns from a solution with wheels which extensions must come from conda-forge too. */
bool plan_take_conda_build(struct solve *solve);
bool plan_give_up_index(struct solve *solve);
