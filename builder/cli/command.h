/* Commands and their options, as tables. Parsing and help both read them. */
#pragma once

#include "base/list.h"

enum option_id {
    OPTION_END,
    OPTION_OUTPUT,
    OPTION_FROM,
    OPTION_OFFLINE,
    OPTION_CUDA_FROM,
    OPTION_CACHE,
    OPTION_DEV,
    OPTION_NO_BYTECODE,
    OPTION_NO_SMOKE,
    OPTION_NO_SPACE_CHECK,
    OPTION_KEEP_FAILED,
    OPTION_FORCE,
    OPTION_JOBS,
    OPTION_WITH,
    OPTION_UPGRADE,
    OPTION_UPGRADE_PACKAGE,
    OPTION_LEAVE_UNPINNED,
    OPTION_TENSORFLOW,
    OPTION_TORCH,
    OPTION_JAX,
    OPTION_PYTHON,
    OPTION_LIKE,
    OPTION_REQUIREMENTS,
    OPTION_ENVIRONMENT,
    OPTION_DRIVER,
    OPTION_GPU,
    OPTION_GLIBC,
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
    OPTION_JSON,
    OPTION_HELP,
    OPTION_COUNT,
};

struct option_spec {
    const char *name;
    char letter;
    const char *value; /* what help calls its value; NULL for a flag, "[VERSION]" if optional */
    const char *help;
    const char *choices; /* the words that its value may be, parted by spaces; or NULL */
};
DEFINE_LIST(option_list, const struct option_spec *);

extern const struct option_spec option_specs[OPTION_COUNT];

struct args {
    struct arena *arena; /* lives as long as the command */
    const char *operand, *second_operand;
    struct texts rest;                 /* the words after those, if the command takes any */
    struct texts values[OPTION_COUNT]; /* each time the option was given */
    size_t jobs;
    bool *printed_result; /* set through args_print_json() */
};

struct command {
    const char *name;
    const char *operand; /* what help calls it; NULL if the command takes none */
    const char *choices; /* the words that it may be, parted by spaces; or NULL */
    const char *second_operand;
    const char *rest; /* what help calls the words after "--" */
    bool operand_is_optional, second_is_optional;
    const char *summary, *description, *examples;
    enum option_id options[OPTION_COUNT]; /* besides --json and --help */
    int (*run)(const struct args *args, struct error *err);
};

extern const struct command command_audit, command_build, command_check, command_fetch,
    command_lock, command_list, command_new, command_overlay, command_show, command_sources,
    command_verify, command_ship, command_emit, command_export, command_cache, command_completion,
    command_manual;
/* In the order of the help. Ends with NULL. */
extern const struct command *const all_commands[];

/* The options that `command` takes, as a list of struct option_spec. */
struct option_list command_options(struct arena *arena, const struct command *command);

/* `words` are those after the command's name, and end with NULL. */
int args_parse(const struct command *command, char **words, struct args *args, struct error *err);
bool args_has(const struct args *args, enum option_id option);
/* The option's last value, or NULL. "" for an optional one that was left out. */
const char *args_value(const struct args *args, enum option_id option);
/* Leaves `*out` alone if the option was not given. */
int args_number(const struct args *args, enum option_id option, long least, long most, long *out,
                struct error *err);
struct json;
void args_print_json(const struct args *args, const struct json *result);

const char *help_usage(struct arena *arena, const struct command *command);
void help_print_overview(void);
void help_print_command(struct arena *arena, const struct command *command);
