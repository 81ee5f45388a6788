/* tfbundle knows the frameworks in this table. CONTRIBUTING.md shows how to add one. */
#pragma once

#include "base/base.h"

/* Each list of names ends with NULL. */
struct framework {
    /* This also names its option of `new`, its stacks in stacks.json and payload/checks/NAME.py. */
    const char *name;
    const char *title;
    const char *pypi[3];  /* A recipe pins one of these projects. The first that it names counts. */
    const char *conda[3]; /* These are conda-forge's other names, with the main package first. */
    const char *compiled[3];       /* These hold its compiled code, if its own project does not. */
    const char *companions[2];     /* These work only in the version that comes with it. */
    const char *side_libraries[4]; /* Ordinary work runs none of the GPU code in these files. */
    const char *aliases[4];        /* `new` replaces these other builds of it with the stack's. */
    const char *builds;            /* Its makers keep an index for each CUDA below this URL. */
    const char *nightly;           /* This also installs the same module, but has no stack. */
    const char *modules; /* Importing one of these loads GPU libraries. Spaces separate them. */
    bool is_often_a_dependency; /* Beside another framework, it does not choose the stack. */
    const char *avx_since;      /* From this release on, it uses AVX without declaring it. */
    const char
        *no_ptx_since; /* From this release on, its wheels leave the driver nothing to compile. */
    const char *old_xla_variable, *old_xla_until; /* Earlier releases do not read XLA_FLAGS. */
};

/* Where several are installed, the first counts. The last row has no name. */
extern const struct framework frameworks[];

const struct framework *framework_named(const char *name);
/* Returns the framework that a package is, or is a compiled part of; otherwise NULL. */
const struct framework *framework_of_package(const char *package);
/* Returns the framework that a project on PyPI installs, in any of its builds; otherwise NULL. */
const struct framework *framework_of_project(const char *project);
/* Returns PyPI's name for a conda package, which differs only for a framework. */
const char *framework_pypi_name(const char *conda_name);
/* Returns the modules of all frameworks. */
struct texts framework_modules(struct arena *arena);
