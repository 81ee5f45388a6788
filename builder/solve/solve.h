/* Makes a lock by calling micromamba, uv and pip for the recipe's target, never for this machine.
 */
#pragma once

#include "fetch/registries.h"
#include "recipe/lock.h"

struct solvers {
    const char *micromamba, *uv, *python;
    struct texts pip; /* These words start pip. */
};

struct solve {
    /* The caller sets these. */
    struct arena *arena;
    const struct recipe *recipe;
    struct registries registries;
    const char *store, *solver_folder;
    const char *scratch; /* This empty folder is on the store's file system. */
    const char *from;    /* Unless NULL, this flat folder may hold the recipe's own files. */
    bool offline;
    bool leave_unpinned;         /* A file without a checksum is then not downloaded. */
    struct locked_packages kept; /* These pins move only if they must. */
    struct locks earlier;        /* Their wheels need not be downloaded again. */
    struct solvers solvers;

    struct lock *lock;               /* This receives the result. */
    struct locked_packages direct;   /* These are the recipe's "files". */
    struct pairs projects;           /* uv must read these of them. Each has its path. */
    struct locked_packages supplied; /* conda supplies these Python projects. */
    struct locked_packages shared;   /* These also include the ones that PyPI's replace. */
};

/* Call this first. It pins the recipe's "files", which needs no solver. */
int solve_direct_packages(struct solve *solve, struct error *err);
/* Gets the content of those that are Python projects. */
int solve_direct_projects(struct solve *solve, struct error *err);
int solve_recipe(struct solve *solve, struct error *err);
/* Refuses a CUDA or cuDNN that the framework cannot use. It needs only names and versions. */
int solve_check_stack(const struct recipe *recipe, const struct lock *lock, struct error *err);

/* Only this folder calls the rest. */
/* `steering` holds limits such as "numpy <2". Like `kept`, they give way if they must. */
int solve_conda(struct solve *solve, const struct texts *steering, struct locked_packages *files,
                struct error *err);
/* Sets only kind, name and version. `beside_conda` makes uv accept what conda supplies. */
int solve_pypi(struct solve *solve, bool beside_conda, struct locked_packages *pins,
               struct error *err);
/* Chooses each pin's file, and fills in its hash, size and licence. */
int solve_pin_files(struct solve *solve, const struct locked_packages *pins, struct error *err);
bool solve_omits(const struct solve *solve, const char *name);
/* Returns the name on PyPI of what a conda package installs. */
const char *solve_project_of(struct arena *arena, const struct locked_package *package);
/* Reads the METADATA or PKG-INFO of a wheel or source archive, if it has one. */
int solve_read_metadata(const char *path, struct buffer *metadata, struct error *err);
