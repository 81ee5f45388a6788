/* This finds a project's lists of packages by their content, and picks among them. */
#pragma once

#include "inputs/code_tree.h"
#include "inputs/project.h"

/* Returns true for a file in the form of conda's environment.yml. */
bool package_lists_is_environment(const char *text);
/* Returns true for one in the form of requirements.txt, or of `conda list --export`. */
bool package_lists_is_requirements(const char *text);
/* Lists the tree's files that name packages. */
struct texts package_lists_find(const struct code_tree *tree);
/* Keeps those that the project is meant to run with. They lie in one directory. */
struct texts package_lists_pick(const struct code_tree *tree, const struct texts *paths);
/* Returns true for a path whose name says that it serves development, examples or other hardware.
 */
bool package_lists_is_auxiliary(struct arena *arena, const char *path);
/* Makes mentions of the lines of a list that is not installed. */
void package_lists_mention(struct project *project, const struct code_tree *tree, const char *path);
