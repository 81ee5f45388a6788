/* The rules that change what a solver is asked. Each returns true if it changed something, and the
 * solver must then run again. workflows/solve_loop.c says when each applies. */
#pragma once

#include "solve/uv.h"

/* These answer micromamba, or settle where it and uv disagree. */
bool adjust_give_up_conda_pins(struct solve *solve);
bool adjust_give_up_libraries(struct solve *solve);
bool adjust_avoid_unsplit(struct solve *solve);
bool adjust_add_libraries(struct solve *solve);
bool adjust_limit_conda(struct solve *solve);
bool adjust_take_pips_helpers(struct solve *solve);
bool adjust_solve_without_conda(struct solve *solve);
bool adjust_steer_conda(struct solve *solve);

/* These answer a complaint of uv's. */
bool adjust_give_up_soft_limit(struct solve *solve);
bool adjust_remove_missing(struct solve *solve);
bool adjust_pass_date(struct solve *solve);
bool adjust_release_holds(struct solve *solve);
bool adjust_try_later(struct solve *solve);
bool adjust_leave_source_unread(struct solve *solve);
bool adjust_avoid_source(struct solve *solve);
bool adjust_read_another_way(struct solve *solve);

/* These correct a solution of uv's. */
bool adjust_pass_over_builds(struct solve *solve);
bool adjust_avoid_other_cuda(struct solve *solve);
bool adjust_replace_twins(struct solve *solve);
bool adjust_add_unstated_limits(struct solve *solve);
bool adjust_undate_nvidia(struct solve *solve);
bool adjust_prefer_wheels(struct solve *solve);
bool adjust_keep_requires_python(struct solve *solve);

/* Only this directory calls the rest. */
void adjust_request(struct solve *solve, struct uv_request *request);
/* Returns the project's record, which starts empty. */
struct adjusted_project *adjust_project(struct solve *solve, const char *name);
/* Returns true if the last request pins the project to one version. */
bool adjust_is_pinned(const struct solve *solve, const char *project);
/* Sets the solve's `excluded`. */
void adjust_read_requires_python(struct solve *solve);
/* Returns false if the constraint was tried before. */
bool adjust_add_soft_limit(struct solve *solve, const char *line);
/* Returns the last day that the project may come from, or NULL. */
const char *adjust_day_of(struct solve *solve, const char *project);
/* Returns the Python whose own setuptools read this project's source archive, or NULL if uv gave
 * the archive the tools that it declares. */
const char *adjust_reader_of(struct solve *solve, const char *project);

/* These name every package that the rules changed. */
void adjust_explain(struct solve *solve);
void adjust_explain_conda(struct solve *solve);
void adjust_explain_unstated_limits(struct solve *solve);
