/* Runs another program directly, never through a shell, and keeps what it prints. */
#pragma once

#include "base/base.h"

struct process {
    struct texts argv;        /* argv[0] is looked up on PATH unless it holds a slash. */
    struct texts environment; /* "NAME=value" sets a variable and "NAME" unsets it. */
    bool isolated;            /* The program inherits none of our variables. */
    const char *folder;       /* It runs here, or with NULL in our working directory. */
    /* Unless NULL, it runs as base/sandbox.h says. Its home is made in this scratch directory. */
    const char *sandbox_in;
    struct bytes input;
    bool is_cleanup;      /* It runs even after Ctrl-C. */
    double limit_seconds; /* 0 means no limit. */

    const char *output, *messages; /* These receive its standard output and standard error. */
    size_t output_size;
    /* It was interrupted, killed, out of time or never forked, so its failure proves nothing. */
    bool is_undecided;
};

/* Anything but exit status 0 is an error, which quotes the end of the program's messages. */
int process_run(struct arena *arena, struct process *process, struct error *err);
/* Replaces this process with a sandboxed one. `words` are what follows SANDBOX_OPTION. */
int process_become_sandboxed(struct arena *arena, char **words, struct error *err);
/* Returns the path of a program on PATH, or NULL. */
const char *process_find(struct arena *arena, const char *name);
/* Undoes the settings of ours that another program would inherit. Call it before any exec. */
void process_restore_inheritance(void);
