/* The text formats of Python packaging: names, metadata, entry points and index pages. */
#pragma once

#include "base/stream.h"

/* The project that a requirement, a conda match spec or a name refers to, normalised. */
char *pypi_project(struct arena *arena, const char *requirement);
/* What follows the release in this Python's ABI tag and include folder: "m" up to 3.7. */
const char *pypi_abi_suffix(const char *python);
/* The first header called `name` in a METADATA, PKG-INFO or WHEEL file, or NULL. */
char *pypi_header(struct arena *arena, const char *metadata, const char *name);
/* A short name of the licence, or NULL if the metadata has none. */
char *pypi_license(struct arena *arena, const char *metadata);
/* Copies `metadata` without its Requires-Dist lines for `projects`. True if there were any. */
bool pypi_drop_requirements(const char *metadata, const struct texts *projects, struct buffer *out);

struct entry_point {
    const char *name, *module, *attribute;
};

/* Parses "name = module:attribute [extras]". Each part is checked to be inert in a script. */
int pypi_entry_point(struct arena *arena, const char *line, struct entry_point *out,
                     struct error *err);
/* The lines of entry_points.txt that define commands. */
struct texts pypi_command_lines(struct arena *arena, const char *text);

/* The link to `file_name` on a project's page of a simple index, in HTML or JSON; or NULL. */
const char *pypi_find_link(struct arena *arena, struct bytes page, const char *file_name);
