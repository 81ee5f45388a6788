#include "audit/glibc.h"

#include "base/embedded.h"

/* Each line of the table holds a release and then symbols, with a space before each. */
const char *glibc_first_with(struct arena *arena, const char *symbol)
{
    const char *table = strchr(embedded_find("table/glibc.txt").data, '\n');
    auto_free char *word = text_format(" %s", symbol);
    for (const char *at = table; (at = strstr(at, word)); at++) {
        if (!strchr(" \n", at[strlen(word)]))
            continue;
        const char *line = (const char *)memrchr(table, '\n', (size_t)(at - table)) + 1;
        return arena_slice(arena, line, strcspn(line, " "));
    }
    return NULL;
}
