#include "commands/table.h"

const struct command *const all_commands[] = {
    &command_list,   &command_show,  &command_new,     &command_add,     &command_remove,
    &command_lock,   &command_diff,  &command_build,   &command_overlay, &command_ship,
    &command_export, &command_emit,  &command_check,   &command_survey,  &command_verify,
    &command_audit,  &command_fetch, &command_sources, &command_cache,   &command_completion,
    &command_manual, NULL,
};
