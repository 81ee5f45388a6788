/* These are the files of a project that may say what it needs. Paths are relative to it. */
#pragma once

#include "base/base.h"

struct code_tree {
    struct arena *arena;
    const char *folder;
    struct texts sources; /* These are its Python files and notebooks, the shallowest first. */
    struct texts others;  /* These other files lie at most two directories down. */
};

/* Passes over environments and data, and refuses a project past the limit on source files. */
int code_tree_scan(struct arena *arena, const char *folder, struct code_tree *tree,
                   struct error *err);
/* Returns the path from the working directory, which is also how messages name it. */
const char *code_tree_path(const struct code_tree *tree, const char *path);
bool code_tree_has_file(const struct code_tree *tree, const char *path);
/* Returns "" for anything but a text file of a sane size. */
const char *code_tree_read(const struct code_tree *tree, const char *path);
/* Returns true if Python files lie directly in this directory, which is "" for the top. */
bool code_tree_has_sources_in(const struct code_tree *tree, const char *folder);
/* Returns true for a directory with a setup.py, a setup.cfg or a pyproject.toml. */
bool code_tree_is_package(const struct code_tree *tree, const char *folder);
/* Joins two relative paths. `folder` may be "". */
const char *code_tree_join(const struct code_tree *tree, const char *folder, const char *name);
/* Returns true for a path among tests or documentation. */
bool code_tree_is_test_or_doc(const char *path);
