/* A project is what a user asks for, in its files or on the command line. */
#pragma once

#include "packaging/project_reader.h"
#include "packaging/requirement.h"
#include "recipe/lock.h"

/* conda-build works in a directory such as /croot/six_1644875935023/work. */
#define CONDA_BUILD_PATH "*_[0-9]*/work*"

enum dependency_kind {
    DEPENDENCY_PIP,
    DEPENDENCY_CONDA,
    DEPENDENCY_CONSTRAINT,
    DEPENDENCY_FILE,
    DEPENDENCY_FROM_SOURCE, /* --no-binary names this package. */
    DEPENDENCY_OVERRIDE,
    DEPENDENCY_OMIT,
    DEPENDENCY_INDEX, /* These two have only the requirement's `url`. */
    DEPENDENCY_LINKS,
};

struct dependency {
    enum dependency_kind kind;
    const char *place; /* Messages start with this, such as "requirements.txt:3" or "--python". */
    /* A conda package's specifier is in pip's syntax too, but it keeps its conda name. */
    struct requirement requirement;
    const char *conda_spec;  /* A conda package also has its specifier in conda's syntax. */
    struct recipe_file file; /* A DEPENDENCY_FILE has this, with an absolute path. */
    const char *serves;      /* Unless NULL, an index or a hint is for this one package. */
    const char *channel;     /* Unless NULL, a conda package may be of this other channel. */
    bool is_locked;          /* The project's lock gave this version. */
    bool is_exported;        /* conda wrote it, with its build. */
    bool is_pure;            /* That build is plain Python, so PyPI has the same release. */
    bool is_renamed;         /* Another project takes its place, which may lack that version. */
    bool is_weak;            /* A package in a directory requires it, and a pin elsewhere wins. */
    bool is_hint;            /* It limits the framework only if the pins allow that. */
    bool is_inferred;        /* No list names it, so it gives way if it cannot be installed. */
    bool is_held;            /* It stays out of the recipe while another package may provide it. */
    bool is_given_up;        /* It was inferred, and stays out because it cannot be installed. */
};
DEFINE_LIST(dependencies, struct dependency *);

/* A mention is a package that the project names outside the lists that are installed: in a README,
 * a Dockerfile or an extra, say. It tells which release is meant, should the package be needed. */
struct mention {
    struct dependency *dependency;
    const char *instructed_by; /* Unless NULL, this file says to install it. */
    bool is_optional;          /* That file says so. */
    const char *url;           /* Unless NULL, its line has this index or URL, which is not used. */
    const char *remedy;        /* Unless NULL, only the user may add it, with this option. */
};
DEFINE_LIST(mentions, struct mention *);

/* The entry points import this module, which is not the project's own. */
struct used_module {
    const char *module;
    struct texts names; /* These follow `from MODULE import`. */
    const char *place;
    const char *package; /* Unless NULL, the package in this directory of the project has it. */
};
DEFINE_LIST(used_modules, struct used_module *);

/* This is what the project's Python files show. */
struct project_code {
    struct used_modules used;
    struct texts frameworks;    /* Each file adds the name of each framework that it imports. */
    const char *tensorflow_1;   /* This names a use of something that TensorFlow 2 lacks. */
    struct pairs beyond_engine; /* Each of these places needs something that the engine lacks. */
};

struct project {
    struct arena *arena;
    struct project_reader *reader;
    struct texts extras, groups;     /* These are wanted. */
    const struct platform *platform; /* With NULL, the lines for every processor are read. */

    struct dependencies dependencies;
    const char *index_strategy, *pypi; /* These are the recipe's keys of those names, or NULL. */
    const char *default_index;         /* Unless NULL, this takes PyPI's place. */
    struct pairs variables;
    struct map
        hashes; /* Each NAME==VERSION that has --hash options maps to its place and their text. */
    struct texts offered_extras, offered_groups;
    struct texts taken_groups; /* These are the wanted groups, and the project's default ones. */
    struct texts files;        /* These lists were read. */
    bool may_be_empty;
    struct texts folders; /* The packages in these directories were read. */
    const char *bundle;   /* An overlay that was read lies over this. */
    const char *day;      /* The last commit is from then, if git knows one. */
    struct project_code code;
    struct mentions mentions;
    struct texts own_names;            /* No mention may bring a package of one of these names. */
    const char *python;                /* Unless NULL, an instruction names this release. */
    bool has_no_list;                  /* Its directory declares no packages. */
    const struct dependency *cuda_pin; /* project_translate() sets these three. */
    const char *cuda;
    bool cuda_is_a_build; /* The pin names a build of the framework, such as +cu118. */
    bool is_weak;         /* New dependencies get this. */
    bool is_nested;       /* What a package requires is being read. */

    struct texts left_out; /* These notes say what will not be in the recipe, and why. */
    struct texts changed;  /* These say what will be there in another form. */
    struct texts reasons;  /* These explain the choices. */
    struct texts warnings;
};

struct dependency *project_add(struct project *project, enum dependency_kind kind,
                               const char *place, struct requirement requirement);
/* Adds "PLACE: TEXT" to one of the lists of notes, once, and without any password. */
void project_note(struct project *project, struct texts *notes, const char *place,
                  const char *format, ...) PRINTF(4);
/* Returns a copy whose notes can grow without changing the original's. */
struct project project_copy(const struct project *project);
bool dependency_is_option(const struct dependency *dependency);
/* Returns true if it brings a package in, and does not merely limit one. */
bool dependency_asks(const struct dependency *dependency);
/* Takes the values of --extra and --group, before any file is read. */
void project_select(struct project *project, const struct texts *extras,
                    const struct texts *groups);
/* Refuses an extra or a group that no file offered, and names those that were not selected. */
int project_check_selection(struct project *project, struct error *err);
/* Refuses a locked file that a requirement's --hash options do not list. */
int project_check_hashes(const struct project *project, const struct lock *lock, struct error *err);
/* Reads a typed file as UTF-8, whatever byte order mark it has. */
int project_read_text(struct arena *arena, const char *path, char **text, struct error *err);

/* Reads a file or a directory that was given with "-r" or "-f", with the reader that it calls for.
 */
int project_read(struct project *project, const char *option, const char *path, struct error *err);
/* Returns true if `path` is a directory, or a file that one of the readers knows by its name. */
bool project_is_one(const char *path);
/* Returns true if a file of this name could change what its directory requires. */
bool project_is_declared_in(const char *path);
/* Relative paths in `line` start from `folder`. */
int project_read_pip_line(struct project *project, const char *folder, const char *place,
                          const char *line, struct error *err);
int project_read_conda_spec(struct project *project, const char *place, const char *spec,
                            struct error *err);

/* Only this directory calls the rest. */
int project_read_directory(struct project *project, const char *folder, struct error *err);
int project_read_file(struct project *project, const char *path, struct error *err);
/* These two return NULL for a line that is no plain requirement. */
struct mention *project_mention(struct project *project, const char *place, const char *line);
struct mention *project_mention_conda(struct project *project, const char *place, const char *spec);
/* A version that the code itself insists on outranks every instruction. */
void project_mention_first(struct project *project, const char *place, const char *line);
int project_read_requirements(struct project *project, const char *path, struct error *err);
int project_read_line(struct project *project, enum dependency_kind kind, const char *folder,
                      const char *place, const char *line, struct error *err);
int project_read_environment(struct project *project, const char *path, struct error *err);
void project_read_variable(struct project *project, const char *place, const char *name,
                           const char *value);
/* Returns true if conda-forge, PyPI or the stack has the packages of this channel. */
bool conda_channel_is_served(const char *channel);
/* Reads a line of an @EXPLICIT list, which is a conda package's URL. */
int project_read_conda_address(struct project *project, const char *place, const char *address,
                               struct error *err);
/* Reads a path or a URL. `named` is what stood before "@", or NULL. */
int project_read_address(struct project *project, const char *folder, const char *place,
                         const char *address, const struct requirement *named, struct error *err);

struct index_line {
    const char *role; /* "extra" is beside PyPI, "default" replaces it, and "links" is a page. */
    const char *url;  /* It may be a path, or one of the words of the recipe's "sources". */
    const char *strategy;
    const char *serves; /* Unless NULL, it is only for this package. A marker may follow. */
};
int project_read_index(struct project *project, const char *folder, const char *place,
                       struct index_line line, struct error *err);
/* Reads a file that Python has to read, or a directory, and adds the project itself. */
int project_read_with_python(struct project *project, const char *path, struct error *err);
/* Adds the package in a directory that a requirement names. `extras` is "" or has its brackets. */
int project_read_package(struct project *project, const char *place, const char *folder,
                         const char *extras, struct error *err);
/* Returns true for a venv, an overlay or a conda environment. */
bool project_is_installed(const char *folder);
int project_read_installed(struct project *project, const char *folder, struct error *err);
