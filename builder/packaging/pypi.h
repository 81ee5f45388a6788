/* These read the text formats of Python packaging: names, metadata, entry points and index
 * pages. */
#pragma once

#include "base/base.h"

/* Returns the normalised name of the project in a requirement or a conda match spec. */
char *pypi_project(struct arena *arena, const char *requirement);
/* Returns what follows the release in this Python's ABI tag, which is "m" up to 3.7. */
const char *pypi_abi_suffix(const char *python);
/* Returns the first header called `name` in a METADATA, PKG-INFO or WHEEL file, or NULL. */
char *pypi_header(struct arena *arena, const char *metadata, const char *name);
/* Returns a short name for the licence, or NULL if the metadata has none. */
char *pypi_license(struct arena *arena, const char *metadata);
/* Copies `metadata` without its Requires-Dist lines for `projects`, and says if it had any. */
bool pypi_drop_requirements(const char *metadata, const struct texts *projects, struct buffer *out);

struct entry_point {
    const char *name, *module, *attribute;
};

/* Parses "name = module:attribute [extras]". Each part is checked to be inert in a script. */
int pypi_entry_point(struct arena *arena, const char *line, struct entry_point *out,
                     struct error *err);
/* Returns the lines of entry_points.txt that define commands. */
struct texts pypi_command_lines(struct arena *arena, const char *text);

/* Returns the links to `file_name` on an index's page, in HTML or JSON. If some give this `sha256`,
 * which may be NULL, it returns only those. */
struct texts pypi_find_links(struct arena *arena, struct bytes page, const char *file_name,
                             const char *sha256);
/* Returns the URL in an HTML page's <base> tag, or NULL. */
const char *pypi_find_base(struct arena *arena, const char *page);
