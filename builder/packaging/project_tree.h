/* A project's directory, as its build backend is to see it. Only the backend knows which files
 * belong in the wheel, so it gets nearly all of them, in a working copy that it may write in. */
#pragma once

#include "packaging/git_history.h"

struct project_file {
    const char *path;   /* It is relative to the project. */
    const char *sha256; /* With NULL, this is bulk data, which is linked to and not copied. */
    bool is_tracked, is_ignored;
};
DEFINE_LIST(project_files, struct project_file *);

struct project_tree {
    struct arena *arena;
    const char *folder; /* It is absolute. */
    struct project_files files;
    struct map by_path;
    struct git_state git; /* Its `commit` is NULL if git does not track the project. */
};

int project_tree_scan(struct arena *arena, const char *folder, struct project_tree **out,
                      struct error *err);
/* Makes the working copy in the new directory `root`. `*copy` is the project's place in it. */
int project_tree_copy(const struct project_tree *tree, const char *root, const char **copy,
                      struct error *err);
/* Returns a digest that changes whenever the wheel would, and not with a job's output. `installed`
 * lists the paths that the last wheel gave. With NULL, every file counts. */
const char *project_tree_digest(const struct project_tree *tree, const struct texts *installed);
/* Returns true if the code is not that of the commit. */
bool project_tree_has_changes(const struct project_tree *tree);
/* Returns true for a file that a build reads or compiles, as against data. */
bool project_tree_is_code(const char *path);
