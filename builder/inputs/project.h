/* A project is what a user asks for, in requirements.txt, environment.yml or on the command
 * line. */
#pragma once

#include "packaging/requirement.h"
#include "recipe/recipe.h"

enum dependency_kind {
    DEPENDENCY_PIP,
    DEPENDENCY_CONDA,
    DEPENDENCY_CONSTRAINT,
    DEPENDENCY_FILE,
    DEPENDENCY_FROM_SOURCE, /* --no-binary names this package. */
};

struct dependency {
    enum dependency_kind kind;
    const char *place; /* Messages start with this, such as "requirements.txt:3". */
    /* A conda package's limits are in pip's syntax too, but it keeps its conda name. */
    struct requirement requirement;
    const char *conda_spec;  /* A conda package also has its limits in conda's syntax. */
    struct recipe_file file; /* A DEPENDENCY_FILE has this, with an absolute path. */
};
DEFINE_LIST(dependencies, struct dependency *);

struct project {
    struct arena *arena;
    struct dependencies dependencies;
    struct texts left_out; /* These notes say what will not be in the recipe, and why. */
    struct texts changed;  /* These say what will be there in another form. */
};

struct dependency *project_add(struct project *project, enum dependency_kind kind,
                               const char *place, struct requirement requirement);
/* Adds "PLACE: TEXT" to `left_out` or `changed`, without any password. */
void project_note(struct project *project, struct texts *notes, const char *place,
                  const char *format, ...) PRINTF(4);
/* Reads a typed file as UTF-8, whatever byte order mark it has. */
int project_read_text(struct arena *arena, const char *path, char **text, struct error *err);

/* Relative paths in `line` start from `folder`. */
int project_read_requirements(struct project *project, const char *path, struct error *err);
int project_read_pip_line(struct project *project, const char *folder, const char *place,
                          const char *line, struct error *err);
/* Reads a path or a URL. `named` is what stood before "@", or NULL. */
int project_read_address(struct project *project, const char *folder, const char *place,
                         const char *address, const struct requirement *named, struct error *err);
int project_read_environment(struct project *project, const char *path, struct error *err);
int project_read_conda_spec(struct project *project, const char *place, const char *spec,
                            struct error *err);
/* Reads a file that was given with "-r" or "-f", with the reader that its name calls for. */
int project_read_file(struct project *project, const char *option, const char *path,
                      struct error *err);
