/* Errors carry one message. The origin says what failed and callers add what they were doing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PRINTF(index) __attribute__((format(printf, index, (index) + 1)))

struct error {
    char *message;             /* It stays NULL until something fails. */
    bool usage;                /* An option or operand was at fault, whichever layer found it. */
    int errnum;                /* This is the errno that caused it, or 0. */
    const char *place;         /* error_at() borrows this, and starts the message with it. */
    size_t column;             /* It counts from 1 in the line at `place`, and is 0 if unknown. */
    const char *needs_machine; /* Unless NULL, the command would work on such a processor. */
    bool is_ignored;           /* Its message stays empty, and needs no freeing. */
};
/* A caller that needs only success or failure passes this. */
#define IGNORE_ERROR (&(struct error){ .message = "", .is_ignored = true })

enum error_step {
    ERROR_SET,
    ERROR_ERRNO,
    ERROR_USAGE,
    ERROR_WRAP,
    ERROR_ADD_LINE
};

void error_record(enum error_step step, struct error *err, const char *format, ...) PRINTF(3);
/* Hands a failure from one thread or callback to another. Returns -1. */
int error_copy(struct error *err, const struct error *original);
/* Puts `place`, such as "FILE:LINE", before the message. Returns -1. */
int error_locate(struct error *err, const char *place);
void error_clear(struct error *err);
#define auto_error __attribute__((cleanup(error_clear)))

/* This is inline so that compilers and analysers see that each macro below yields -1. */
static inline int error_failed(void)
{
    return -1;
}

#define error_set(...) (error_record(ERROR_SET, __VA_ARGS__), error_failed())
#define error_errno(...) (error_record(ERROR_ERRNO, __VA_ARGS__), error_failed())
#define error_usage(...) (error_record(ERROR_USAGE, __VA_ARGS__), error_failed())
#define error_wrap(...) (error_record(ERROR_WRAP, __VA_ARGS__), error_failed())
#define error_add_line(...) (error_record(ERROR_ADD_LINE, __VA_ARGS__), error_failed())
#define error_at(err, place, ...)                                                                  \
    (error_record(ERROR_SET, err, __VA_ARGS__), error_locate(err, place))
