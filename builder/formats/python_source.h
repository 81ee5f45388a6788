/* This splits the source of any Python, 2 included, into statements. It knows strings, comments,
 * brackets and indentation, and no more of the grammar. */
#pragma once

#include "base/base.h"

/* This says when a statement runs. */
enum python_context {
    PYTHON_ON_IMPORT,  /* It runs whenever the file is imported. */
    PYTHON_ON_CALL,    /* It runs when its function is called, or its file is the main script. */
    PYTHON_CONDITIONAL /* It stands in a condition, a loop or a `try`. */
};

struct python_statement {
    /* It is one line without comments. Each string is emptied, unless it is a version number. */
    const char *text;
    int line;
    enum python_context context;
};
DEFINE_LIST(python_statements, struct python_statement *);

struct python_import {
    const char *module; /* A relative one starts with its dots. */
    struct texts names; /* These follow `from MODULE import`. */
};
DEFINE_LIST(python_imports, struct python_import *);

/* A line that starts with "!" or "%", as in a notebook, is passed over. Returns 0, or else the
 * number of the line whose string or bracket has no partner. */
int python_source_split(struct arena *arena, const char *source, struct python_statements *out);
/* Returns the modules that a statement imports. */
struct python_imports python_source_imports(struct arena *arena, const char *statement);
