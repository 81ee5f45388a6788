/* Fills a struct of function pointers from a library. Each API is a list of
 * X(field, symbol, parameters), and every function in it returns a status. */
#pragma once

#include <stddef.h>

struct binding {
    const char *symbol; /* NULL ends a table */
    void *slot;
};

// NOLINTBEGIN(bugprone-macro-parentheses): these are declarators
#define BINDING_FIELD(field, symbol, parameters) int(*field) parameters;
/* Expects a pointer named `api`. */
#define BINDING_ROW(field, symbol, parameters) { #symbol, &api->field },
// NOLINTEND(bugprone-macro-parentheses)

/* Returns the first symbol that the library lacks, or NULL. Missing slots become NULL. */
const char *binding_fill(void *library, const struct binding *table);
/* The real path of a loaded library. */
const char *binding_path(void *library);
