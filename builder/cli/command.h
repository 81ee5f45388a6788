/* Commands and their options are tables, which both parsing and help read. */
#pragma once

#include "formats/json.h"
#include "workflows/options.h"

enum option_id {
    OPTION_END,
    OPTION_OUTPUT,
    OPTION_FROM,
    OPTION_OFFLINE,
    OPTION_CUDA_FROM,
    OPTION_CACHE,
    OPTION_DEV,
    OPTION_COMPILERS,
    OPTION_NO_BYTECODE,
    OPTION_NO_SMOKE,
    OPTION_NO_EDITABLE,
    OPTION_NO_SPACE_CHECK,
    OPTION_KEEP_FAILED,
    OPTION_FORCE,
    OPTION_JOBS,
    OPTION_WITH,
    OPTION_UPGRADE,
    OPTION_UPGRADE_PACKAGE,
    OPTION_LEAVE_UNPINNED,
    OPTION_EACH_FRAMEWORK, /* This stands for --tensorflow, --torch and so on. */
    OPTION_PYTHON,
    OPTION_LIKE,
    OPTION_REQUIREMENTS,
    OPTION_ENVIRONMENT,
    OPTION_DRIVER,
    OPTION_GPU,
    OPTION_GLIBC,
    OPTION_PLATFORM,
    OPTION_CUDA,
    OPTION_FRAMEWORK,
    OPTION_PICK,
    OPTION_TIMEOUT,
    OPTION_NAME,
    OPTION_LIST,
    OPTION_ROLLBACK,
    OPTION_TO,
    OPTION_PRUNE,
    OPTION_KEEP,
    OPTION_OUTPUT_FILE,
    OPTION_LUA,
    OPTION_SBATCH,
    OPTION_JUPYTER,
    OPTION_INSTALL,
    OPTION_FORMAT,
    OPTION_COMPRESSION,
    OPTION_BASE,
    OPTION_LINK,
    OPTION_REPAIR,
    OPTION_RECIPE,
    OPTION_OLDER_THAN,
    OPTION_AS_OF,
    OPTION_EXTRA,
    OPTION_GROUP,
    OPTION_NO_FRAMEWORK,
    OPTION_OVERRIDE,
    OPTION_OMIT,
    OPTION_LOCK_ONLY,
    OPTION_NO_LOCK,
    OPTION_CONDA,
    OPTION_PACKED,
    OPTION_NODES,
    OPTION_LAUNCHER,
    OPTION_ALL,
    OPTION_PARTITION,
    OPTION_SRUN,
    OPTION_WAIT,
    OPTION_DRY_RUN,
    OPTION_SAVE,
    OPTION_REQUIRE_GPU,
    OPTION_QUIET,
    OPTION_VERBOSE,
    OPTION_JSON,
    OPTION_HELP,
    OPTION_COUNT,
};

/* Help shows a command's options under these headings, and in this order. */
enum option_group {
    GROUP_OWN,
    GROUP_STACK,
    GROUP_NODES,
    GROUP_BUNDLE,
    GROUP_DOWNLOADS,
    GROUP_OUTPUT,
    GROUP_COUNT
};
extern const char *const option_group_titles[GROUP_COUNT];

struct option_spec {
    const char *name;
    char letter;
    const char *value; /* Help shows this: NULL for a flag, "[VERSION]" if optional. */
    const char *help;
    const char *choices; /* Unless NULL, it lists the allowed values, with spaces. */
    enum option_group group;
    enum option_id id; /* command_options() sets this. */
};
DEFINE_LIST(option_list, const struct option_spec *);

extern const struct option_spec option_specs[OPTION_COUNT];

struct args {
    struct arena *arena; /* It lives as long as the command. */
    const struct command *command;
    const char *operand, *second_operand;
    struct texts rest;                 /* These words came after "--". */
    struct texts values[OPTION_COUNT]; /* Each use of an option adds a value. */
    struct pairs frameworks; /* Each is a name and a version, from an option such as --torch. */
    size_t jobs;
    FILE *results;       /* What is meant for people goes here, unless it is NULL. */
    struct json *result; /* The command fills this, and main() prints it under --json. */
};

struct command {
    const char *name;
    const char *operand; /* Help calls it this. It is NULL if the command takes none. */
    const char *choices; /* Unless NULL, it lists the allowed operands, with spaces. */
    const char *second_operand;
    const char *rest; /* Help calls the words after "--" this. */
    bool operand_is_optional, second_is_optional, rest_needs_no_dashes;
    bool rest_is_a_command; /* The options end where it starts. */
    bool is_query;          /* What it prints is all that it is for, so --quiet keeps that. */
    bool result_is_a_map;   /* Scripts loop over its JSON keys, so a success adds no "ok". */
    const char *summary, *description, *examples;
    enum option_id options[OPTION_COUNT]; /* --quiet, --json and --help need no listing. */
    int (*run)(const struct args *args, struct error *err);
};

/* They are in the order of their groups. */
struct option_list command_options(struct arena *arena, const struct command *command);

/* `words` are those after the command's name, and end with NULL. */
int args_parse(const struct command *command, char **words, struct args *args, struct error *err);
bool args_has(const struct args *args, enum option_id option);
/* Returns the option's last value, "" if an optional value was left out, or NULL. */
const char *args_value(const struct args *args, enum option_id option);
/* Leaves `*out` alone if the option was not given. */
int args_number(const struct args *args, enum option_id option, long least, long most, long *out,
                struct error *err);
struct run_options args_run_options(const struct args *args);
/* Prints a result for people, and so does nothing under --json or --quiet. */
void args_print(const struct args *args, const char *format, ...) PRINTF(2);
/* Returns "Wrote", or under --dry-run "Would write". */
const char *args_wrote(const struct args *args);
