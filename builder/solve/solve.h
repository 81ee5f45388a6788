/* Makes a lock by calling micromamba, uv and pip for the recipe's target, never for this machine.
 */
#pragma once

#include "fetch/registries.h"
#include "recipe/lock.h"

/* The programs to run. */
struct solvers {
    const char *micromamba, *uv, *python;
    struct texts pip; /* the words that start it */
};

struct solve {
    /* Set by the caller. */
    struct arena *arena;
    const struct recipe *recipe;
    struct registries registries;
    const char *store;
    const char *scratch; /* an empty folder on the store's file system */
    const char *from;    /* a flat folder that may hold the recipe's own files, or NULL */
    bool offline;
    bool leave_unpinned;         /* do not download a file that has no checksum yet */
    struct locked_packages kept; /* of struct lock_file: pins that move only if they must */
    struct locks earlier;        /* of struct lock: their wheels need not be downloaded again */
    struct solvers solvers;

    struct lock *lock;             /* the result */
    struct locked_packages direct; /* of struct lock_file: the recipe's "files" */
    struct pairs projects; /* of struct pair: those of them that uv must read, and their paths */
    struct locked_packages
        supplied; /* of struct lock_file: the Python projects that conda supplies */
    struct locked_packages
        shared; /* of struct lock_file: those, and the ones that PyPI's replace */
};

/* Pins the recipe's "files", which needs no solver. Comes first. */
int solve_direct_packages(struct solve *solve, struct error *err);
/* Gets the content of those that are Python projects. */
int solve_direct_projects(struct solve *solve, struct error *err);
int solve_recipe(struct solve *solve, struct error *err);
/* Refuses a CUDA or cuDNN that the framework cannot use. Needs only names and versions. */
int solve_check_stack(const struct recipe *recipe, const struct lock *lock, struct error *err);

/* The steps, for solve/ alone. Each fills a list of struct lock_file. */
/* `steering` holds limits such as "numpy <2". Like `kept`, they give way if they must. */
int solve_conda(struct solve *solve, const struct texts *steering, struct locked_packages *files,
                struct error *err);
/* Sets only kind, name and version. `beside_conda` makes uv accept what conda supplies. */
int solve_pypi(struct solve *solve, bool beside_conda, struct locked_packages *pins,
               struct error *err);
/* Chooses each pin's file, and fills in its hash, size and licence. */
int solve_pin_files(struct solve *solve, const struct locked_packages *pins, struct error *err);
bool solve_omits(const struct solve *solve, const char *name);
/* The name on PyPI of what a conda package installs. */
const char *solve_project_of(struct arena *arena, const struct locked_package *package);
/* The METADATA or PKG-INFO of a wheel or source archive; empty if it has none. */
int solve_read_metadata(const char *path, struct buffer *metadata, struct error *err);
