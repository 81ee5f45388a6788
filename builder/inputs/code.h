/* This reads a project's Python files. Nothing in them is run. */
#pragma once

#include "formats/python_source.h"
#include "inputs/code_tree.h"
#include "inputs/project.h"

struct code_import {
    struct python_import import;
    enum python_context context;
    const char *place;
};
DEFINE_LIST(code_imports, struct code_import *);

struct code_file {
    struct code_imports imports;
    struct pairs versions; /* It asserts that each of these modules has that version. */
    bool changes_path;     /* It touches sys.path. */
    bool lists_files;      /* On import it lists files, as one that loads its siblings does. */
};

struct code {
    struct project *project;
    const struct code_tree *tree;
    struct map files;        /* Each path that was read has its code_file. */
    struct texts unreadable; /* Each names a file and the cause. */
};

/* A file that cannot be parsed imports nothing. */
const struct code_file *code_read_file(struct code *code, const char *path);

struct entry_points {
    struct texts scripts; /* These files are run. */
    struct texts modules; /* These dotted names are imported or run, if they are the project's. */
    struct texts parts;   /* These are the packages directly inside the project's own. */
};
/* `home` is the directory with the main scripts, or "" for the top. */
struct entry_points entry_points_find(struct code *code, const char *home);
/* Adds to the project's `used`. Returns the files that the entry points lead to. */
struct texts imports_follow(struct code *code, const struct entry_points *entries);

/* Fills in the project's `code`. With a NULL `home` it looks only for signs of a framework. */
void code_read(struct project *project, const struct code_tree *tree, const char *home);
