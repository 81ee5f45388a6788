/* This fills a struct of function pointers from a library. Each API is a list of X(field, symbol,
 * parameters), and every function in it returns a status. */
#pragma once

#include <stddef.h>

struct binding {
    const char *symbol; /* NULL ends a table. */
    void *slot;
};

// NOLINTBEGIN(bugprone-macro-parentheses): these are declarators
#define BINDING_FIELD(field, symbol, parameters) int(*field) parameters;
/* This expects a pointer named `api`. */
#define BINDING_ROW(field, symbol, parameters) { #symbol, &api->field },
// NOLINTEND(bugprone-macro-parentheses)

/* Makes the call only while `status` is 0, so a series of them stops at its first failure. */
#define THEN(status, call) ((status) = (status) ? (status) : (call))

/* Returns the first symbol that the library lacks, or NULL. Missing slots become NULL. */
const char *binding_fill(void *library, const struct binding *table);
/* Returns the real path of a loaded library. */
const char *binding_path(void *library);
