/* The solver chooses a plan's release of the framework, and the wheels choose its Python. A draft
 * always pins the likeliest release, and only the request to uv holds the range. So no further run
 * is needed where uv agrees. */
#pragma once

#include "solve/uv.h"
#include "workflows/plan.h"

/* Drafts again, for the Python and glibc that have wheels for most of the pins. */
int plan_choose(struct plan *plan, struct error *err);
/* Puts the range of releases in place of the draft's pin. */
void plan_open_request(const struct plan *plan, struct uv_request *request);

/* These are rules. Each returns true if it changed the solve's plan. */
/* Adopts the release in uv's solution. */
bool plan_follow_solution(struct solve *solve);
/* Gives up what only made one release likelier than another: a pin of CUDA, the date, and the pins
 * that went with a release which an option has overruled. */
bool plan_widen(struct solve *solve);
bool plan_try_another_python(struct solve *solve);
bool plan_try_older_python(struct solve *solve);

/* If a package needs a release that the nodes or the table rule out, this adds why to `err` and
 * returns true. */
bool plan_explain_need(struct plan *plan, const struct complaint *complaint, struct error *err);
