/* A plan takes a project to a recipe. `new` and `build PROJECT` share it. */
#pragma once

#include "draft/choice.h"
#include "draft/inferred.h"
#include "workflows/lock.h"

/* A tfbundle.json gives these, beyond what options can say. */
struct plan_checkout {
    const char *folder;      /* Paths in its lines start here. */
    struct pairs pip, conda; /* Each pairs a place with a line. */
    const struct json *recipe_keys;
    const char *python; /* Unless NULL, the lock has this release, which stays if it can. */
    struct locked_framework kept; /* So does this framework's release. */
    bool is_dated;                /* The date, or that there is none, was settled by `init`. */
};

/* Any string may be NULL. */
struct plan_request {
    const char *like, *python, *as_of;
    const char *framework, *framework_version;
    struct texts requirements, environments; /* These paths came with -r and -f. */
    struct texts extras, groups, overrides, omitted, with, conda;
    struct gpu_node node;
    bool no_framework, compilers;
    const char *name;
    struct plan_checkout *checkout; /* It may be NULL. */
};

/* This is how far plan_choice.h has come with the framework's release and Python. */
struct plan_search {
    enum {
        SEARCH_LIKELIEST, /* The whole draft is solved, and is final if uv takes its release. */
        SEARCH_PREFERRED, /* uv is asked only for a release, with the project's packages alone. */
        SEARCH_WIDE       /* It may also take one that the date or a pin of CUDA spoke against. */
    } stage;
    struct dependency *needed; /* Unless NULL, uv has chosen this release. */
    struct texts tried_pythons;
    const char *best_python; /* This one first failed for another cause than itself. */
};

struct plan {
    struct solving *solving;
    const struct plan_request *request;
    const char *path; /* The recipe will lie here. */

    struct project read; /* This is the project as it was read, and then repaired. */
    struct needed_modules needed;
    bool has_stack;
    const struct framework *brought; /* Unless NULL, the project's packages require this one. */
    bool needs_reading;              /* The project was read without knowing that. */
    bool is_solving;                 /* The solution will tell which modules are provided. */
    const char *compiling;           /* Unless NULL, this package of the solution runs nvcc. */
    const char *as_of, *dated_by;    /* Unless NULL, the second says where the date is from. */
    bool has_asked_dates;
    const char *python, *glibc; /* The pins have wheels for these. Each may be NULL. */
    struct plan_search search;
    struct offers offers;
    int conda_conflicts;

    struct project project; /* This adds the notes of the last draft. */
    struct choice choice;   /* With --like, it has only `needs` and `fit`. */
    struct recipe *recipe;
    const char *text;
};

/* Returns the nodes' platform, or else that of the lock or recipe that the plan starts from. */
const struct platform *plan_platform(const struct plan *plan);
int plan_read(struct plan *plan, struct error *err);
/* Adds a package for each module that no listed one provides, for want of a solution. */
void plan_presume_imports(struct plan *plan);
/* This needs no network. */
int plan_draft(struct plan *plan, struct error *err);
/* Solves the draft, and repairs the project and drafts again until that succeeds. After a failure,
 * `result->solve` holds the complaint, unless it is NULL. */
int plan_solve(struct plan *plan, const struct lock_request *request, struct lock_result *result,
               struct error *err);
/* Returns the compute capabilities that can run the result, or NULL without a GPU stack. */
const char *plan_gpus(const struct plan *plan);
