/* The part of the audit that follows ELF dependencies. */
#pragma once

#include "audit/audit.h"
#include "audit/loader.h"

struct links_subject {
    struct arena *arena;
    struct search_scope scope;
    struct stage_entries files; /* of struct stage_entry: the ELF files to judge */
    const char *interpreter;    /* libraries are loaded into this program; or NULL */
    const char *opener; /* the library that opens the recipe's `opens`; NULL for the program */
    const struct recipe *recipe; /* only `opens` and `optional` are read */
};

void links_check(const struct links_subject *subject, struct audit *audit);
/* Only the objects that one process has loaded. */
void links_check_process(const struct links_subject *subject, const struct loader *loader,
                         struct audit *audit);
