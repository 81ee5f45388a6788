/* This reads a YAML document as a tree of text. Only this module uses libyaml. */
#pragma once

#include "base/base.h"

enum yaml_kind {
    YAML_KIND_TEXT,
    YAML_KIND_LIST,
    YAML_KIND_MAP
};

DEFINE_LIST(yaml_values, struct yaml_value *);

struct yaml_value {
    enum yaml_kind kind;
    const char *place;        /* It reads "LABEL:LINE:COLUMN". */
    const char *text;         /* It is as typed, so 3.10 stays 3.10. A list or a map has "". */
    struct yaml_values items; /* In a map, keys and values take turns. */
};

/* Refuses repeated keys and a second document. `*out` is NULL for an empty one. */
int yaml_tree_parse(struct arena *arena, const char *label, struct bytes text,
                    const struct yaml_value **out, struct error *err);
