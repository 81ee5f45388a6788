/* Makes a lock by calling micromamba, uv and pip for the recipe's target, never for this machine.
 */
#pragma once

#include "fetch/registries.h"
#include "packaging/project_reader.h"
#include "packaging/pylock.h"
#include "recipe/lock.h"
#include "solve/complaint.h"

struct solvers {
    const char *micromamba, *uv, *python;
    const char *python_release; /* This is such as "3.11". */
    struct texts pip;           /* These words start pip. */
};

struct uv_request;

struct solve {
    /* The caller sets these. */
    struct arena *arena;
    const struct recipe *recipe;
    struct registries registries;
    const char *store, *solver_folder;
    const char *scratch; /* This empty directory is on the store's file system. */
    const char *from;    /* Unless NULL, this flat directory may hold the recipe's own files. */
    bool offline;
    bool leave_unpinned;         /* A file without a checksum is then not downloaded. */
    struct locked_packages kept; /* These pins move only if they must. */
    struct locks earlier;        /* Their wheels need not be downloaded again. */
    struct locks built_in;       /* These are among them. */
    struct lock kept_tools;      /* Its compilers and build requirements move only if they must. */
    struct solvers solvers;
    struct project_reader *reader;
    struct map *answers; /* What took long to learn is kept here, from one solve to the next. */
    bool is_trial;       /* Only names and versions are wanted. */
    /* Unless `plan` is NULL, these edit each request to uv, and may stop at its solution. */
    void *plan;
    void (*open_request)(void *plan, struct uv_request *request);
    bool (*follow_solution)(void *plan, const struct pylock_packages *packages);

    struct complaint complaint;    /* A failure leaves its cause here. */
    struct texts notes;            /* These name each package that is not what might be expected. */
    struct lock *lock;             /* This receives the result. */
    struct locked_packages direct; /* These are the recipe's "files". */
    struct pairs projects;         /* uv must read these of them. Each has its path. */
    struct locked_packages supplied; /* conda supplies these Python projects. */
    struct locked_packages shared;   /* These also include the ones that PyPI's replace. */
    struct texts sources;            /* These projects come from directories and repositories. */
    struct pairs source_lines;       /* They require these. Each key is a file and a line. */
    struct pairs edges;              /* By uv, each key requires its value. Both are projects. */
    struct pairs libraries_wanted;   /* Each library has the release of a wheel that needs it. */
    struct texts libraries;          /* conda is also asked for these of them. */
    struct texts steering;           /* These limits on conda's half give way if they must. */
    struct adjustments *adjustments;
    struct pylock_packages solution;
};

/* Call this first. It pins the recipe's "files", which needs no solver. */
int solve_direct_packages(struct solve *solve, struct error *err);
/* Gets the content of those that are Python projects. */
int solve_direct_projects(struct solve *solve, struct error *err);
/* Solves conda's half for the first time, which needs neither uv nor pip's settings. */
int solve_begin(struct solve *solve, struct error *err);
/* Completes the lock. */
int solve_finish(struct solve *solve, struct error *err);
/* Refuses a CUDA or cuDNN that the framework cannot use. It needs only names and versions. */
int solve_check_stack(const struct recipe *recipe, const struct lock *lock, struct error *err);

/* Only this directory calls the rest. */
/* `steering` holds limits such as "numpy <2". Like `kept`, they give way if they must. */
int solve_conda(struct solve *solve, const struct texts *steering, struct locked_packages *files,
                struct error *err);
/* Takes out of conda's half the projects that come from PyPI or the recipe's own files. */
void solve_drop_shared(struct solve *solve);
/* Returns the channel's records for one package, or NULL. */
const struct json *solve_list_builds(struct solve *solve, const char *name);
/* Adds a limit for each old package among `records` that holds the files of a newer one. Returns
 * true if any limit is new. */
bool solve_avoid_unsplit(struct solve *solve, const struct json *records, struct texts *limits);
/* Adds the libraries that these wheels expect of the host. Returns true if any is new. */
bool solve_add_libraries(struct solve *solve, const struct locked_packages *pins);
/* Gives up those that micromamba's complaint names. Returns true if it names any. */
bool solve_drop_libraries(struct solve *solve, const char *complaint);
void solve_explain_libraries(struct solve *solve);
/* Returns the limits that keep conda's packages to the recipe's date. */
struct texts solve_date_conda(struct solve *solve);
/* `beside_conda` makes uv accept what conda supplies. */
int solve_pypi(struct solve *solve, bool beside_conda, struct locked_packages *pins,
               struct error *err);
/* Returns "NAME!=VERSION" for a pin that does not run on the lock's Python, or NULL. */
const char *solve_find_refused(struct solve *solve, const struct locked_packages *pins);
/* Fills in each pin's hash and size, where the index gave none. */
int solve_pin_files(struct solve *solve, const struct locked_packages *pins, struct error *err);
/* Returns the same file in an earlier lock, or NULL. */
const struct locked_package *solve_find_earlier(const struct solve *solve,
                                                const struct locked_package *pin);
/* Gets a file, and sets its hash and size. `*path` is where it lies. */
int solve_pin_download(const struct solve *solve, struct locked_package *package, const char **path,
                       struct error *err);
int solve_pin_source(struct solve *solve, const struct recipe_file *wanted, struct error *err);
/* Reads the directories and repositories, once the lock's Python is known. */
int solve_read_sources(struct solve *solve, struct error *err);
/* Pins the compilers and build requirements, once the packages are known. */
int solve_build_tools(struct solve *solve, struct error *err);
/* Completes each package's `depends`, once the packages are known. */
void solve_add_depends(struct solve *solve);
void solve_sort_files(struct locked_packages *files);
void solve_note(struct solve *solve, const char *format, ...) PRINTF(2);
/* Returns true if one of `lines` is about this project. */
bool solve_names(const struct solve *solve, const struct texts *lines, const char *project);
/* Returns true if the recipe takes the project from PyPI, or as a file of its own. */
bool solve_is_named(const struct solve *solve, const char *project);
/* Returns true if conda supplies the project. */
bool solve_supplies(const struct solve *solve, const char *project);
bool solve_omits(const struct solve *solve, const char *name);
/* Returns the name on PyPI of what a conda package installs. */
const char *solve_project_of(struct arena *arena, const struct locked_package *package);
/* Reads the METADATA or PKG-INFO of a wheel or source archive, if it has one. */
int solve_read_metadata(const char *path, struct buffer *metadata, struct error *err);
