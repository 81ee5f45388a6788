/* Locks and /proc show only one node's jobs. So where other nodes may share a bundle, a job keeps
 * an empty file beside it, a note, and a watcher renews the note's time until the job ends. A job
 * that cannot write there has its watcher lock a file of the bundle instead, which most network
 * file systems show to other nodes. */
#pragma once

#include <stdbool.h>

/* This directory lies beside the bundle. Each note is named BUNDLE:HOST:JOB:STEP:UID. */
#define JOB_NOTE_FOLDER ".tfbundle-jobs"
#define JOB_NOTE_BUNDLE "%.120s:"
#define JOB_NOTE_LOCKED_FILE "share/tfbundle/manifest.json"

enum {
    JOB_NOTE_FOLDER_MODE = 01775,
    JOB_NOTE_RENEWAL_SECONDS = 10,
    /* A note that is older than this was left by a killed job. */
    JOB_NOTE_LIFE_SECONDS = 60,
    /* What was current within this time may have a job yet. docs/shipping.md gives the reason. */
    JOB_LONGEST_DAYS = 45
};

void job_note_leave(const char *bundle);
