/* This sorts a project's dependencies into the lists of a recipe. */
#pragma once

#include "draft/draft.h"
#include "draft/pins.h"

struct draft_lists {
    bool has_two_frameworks, wants_compilers;
    struct pairs sources;
    struct texts conda, pip, constraints, sdists, overrides, indexes, links, omitted;
    struct recipe_files files;
    struct recipe_framework framework; /* This is the base's. */
    const char *python;
    const struct platform *platform;
};

int draft_fill_lists(const struct draft *draft, struct draft_lists *lists, struct error *err);
