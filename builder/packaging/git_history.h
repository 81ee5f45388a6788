/* Build backends ask git for a project's version and for its files. These give them answers. */
#pragma once

#include "base/base.h"

struct git_state {
    const char *top, *prefix; /* The directory is TOP/PREFIX. `prefix` is "" or ends in a slash. */
    const char *commit, *description; /* The second names the nearest tag too. */
    bool has_changes;                 /* A tracked file in the directory differs from the commit. */
    struct texts tracked, untracked, ignored; /* These are relative to the directory. */
};

/* Returns false, and leaves `out` empty, unless a commit exists and git tracks files here. */
bool git_read_state(struct arena *arena, const char *folder, struct git_state *out);
/* Makes the new directory `copy` a repository at that commit, with no files checked out. It borrows
 * the objects, and has none of the original's settings, which may hold a token. */
int git_borrow_history(struct arena *arena, const struct git_state *state, const char *copy,
                       struct error *err);
/* Makes `folder` a repository that tracks all of its files, in one commit with this version's tag.
 */
int git_invent_history(struct arena *arena, const char *folder, const char *version,
                       struct error *err);
/* Gives the version that a commit's tags make, as setuptools_scm counts: "1.2.3" on the tag v1.2.3,
 * and "1.2.4.dev2+gHASH" two commits later. The history is fetched into the new directory `clone`.
 */
int git_version_of_commit(struct arena *arena, const char *url, const char *commit,
                          const char *clone, const char **version, struct error *err);
