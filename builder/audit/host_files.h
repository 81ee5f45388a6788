/* This shows this machine's files and loader settings to the model of the loader. */
#pragma once

#include "audit/subject.h"

/* `root` is the real path of the audited directory. Files inside it get relative paths. */
int host_files_open(struct arena *arena, const char *root, struct search_scope *scope,
                    struct error *err);
