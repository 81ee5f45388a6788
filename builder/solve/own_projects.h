/* The lock pins what a project of the user's own requires, and not its code. */
#pragma once

#include "solve/solve.h"

/* Gives a private archive of the project's code, which lasts as long as the command. */
int own_project_archive(const struct solve *solve, const struct locked_package *project,
                        const char **path, struct error *err);
/* Fills in `requires` and `built_with`. `*lines` receives each requirement with its place.
 * `*findings` is the reader's answer, and stays NULL where a wheel was read. */
int own_project_read(struct solve *solve, const struct lock *lock, struct locked_package *project,
                     struct pairs *lines, const struct json **findings, struct error *err);
/* Returns 1 if each project still requires what `lock` says, 0 if not, or -1. */
int own_projects_are_locked(struct solve *solve, const struct lock *lock, struct error *err);
/* Runs the reader on a directory or a repository, under the Python of `lock`. */
int solve_read_source(struct solve *solve, const struct lock *lock, struct locked_package *package,
                      const struct json **findings, struct error *err);
/* Lists the requirements among the reader's findings, each with its place. */
struct pairs solve_found_lines(struct arena *arena, const struct json *findings);
