/* This finds where in a project's directory the files of its wheel came from. It compares content,
 * so it needs to know no build backend's settings. */
#pragma once

#include "assemble/assembly.h"
#include "packaging/project_tree.h"

struct source_map {
    const struct project_tree *tree;
    struct stage_entries modules; /* These are the wheel's files in site-packages. */
    size_t site_length;           /* Skip this much of an entry's path to get its name there. */
    /* Each key is a package's directory, or a module without its ending, as in site-packages. Each
     * value is its place in the project. What lies below a key follows it. */
    struct pairs roots;
    struct map places;
};

/* The stage must be sealed. */
struct source_map source_map_make(const struct assembly *assembly, const struct package *package,
                                  const struct project_tree *tree);
/* Returns where the project would have this file or directory of site-packages, or NULL. */
const char *source_map_place(const struct source_map *map, const char *name);
/* Returns true if the project has that file. */
bool source_map_has(const struct source_map *map, const char *name);
