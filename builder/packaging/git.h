/* This runs the user's git, with their logins and their insteadOf rules. */
#pragma once

#include "base/process.h"

struct git_address {
    const char *url;
    const char *revision, *subdirectory, *egg; /* Each may be NULL. */
};

/* Reads pip's "git+URL@REVISION#subdirectory=PATH&egg=NAME". Returns false for any other URL.
 * A password is dropped, and so is git's own protocol, which the large hosts have turned off. */
bool git_address_parse(struct arena *arena, const char *text, struct git_address *out);
/* Checks `revision` out into the new `folder`, with its submodules. NULL stands for the default
 * branch. `*commit` receives its full hash. */
int git_check_out(struct arena *arena, const char *url, const char *revision, const char *folder,
                  const char **commit, struct error *err);
/* Returns the day of the last commit as "2020-03-11", or NULL unless git tracks something at
 * `path`. */
const char *git_last_day(struct arena *arena, const char *path);
/* Lists the files below `folder` that are tracked, in submodules too, or are not ignored. Returns
 * false if git tracks nothing there. */
bool git_list_files(struct arena *arena, const char *folder, struct texts *paths);

/* Only this directory calls the rest. `words` end with NULL, and GIT() uses the caller's `arena`,
 * `process` and `err`. */
int git_run(struct arena *arena, const char *folder, const char *const *words, struct bytes input,
            struct process *process, struct error *err);
#define GIT(folder, ...)                                                                           \
    git_run(arena, folder, (const char *const[]){ __VA_ARGS__, NULL }, (struct bytes){ 0 },        \
            &process, err)
/* Adds the names that a command printed with -z. */
void git_add_names(struct arena *arena, const struct process *process, struct texts *paths);
