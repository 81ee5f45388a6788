/* A YAML document as a tree of text. The only module that uses libyaml. */
#pragma once

#include "base/stream.h"

enum yaml_kind {
    YAML_KIND_TEXT,
    YAML_KIND_LIST,
    YAML_KIND_MAP
};

DEFINE_LIST(yaml_values, struct yaml_value *);

struct yaml_value {
    enum yaml_kind kind;
    const char *place;        /* "LABEL:LINE:COLUMN" */
    const char *text;         /* as it was typed, so 3.10 stays 3.10; "" unless it is text */
    struct yaml_values items; /* of struct yaml_value; in a map, keys and values take turns */
};

/* Refuses repeated keys and a second document. `*out` is NULL for an empty one. */
int yaml_tree_parse(struct arena *arena, const char *label, struct bytes text,
                    const struct yaml_value **out, struct error *err);
