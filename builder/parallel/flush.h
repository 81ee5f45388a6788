/* This brings a whole tree to the disk, as file_flush() does one file. */
#pragma once

#include "base/base.h"

enum flush_scope {
    FLUSH_ALL,
    FLUSH_UNSHARED /* A file with a second name was flushed when it got its first. */
};

int flush_tree(const char *root, enum flush_scope scope, struct error *err);
