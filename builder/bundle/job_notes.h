/* This reads the notes that running jobs keep beside a bundle; see common/job_note.h. */
#pragma once

#include "base/base.h"

/* Lets the group's jobs leave notes in `folder`, if other nodes may share it. */
void job_notes_prepare(const char *folder);
/* Returns the job of a note that has not expired, such as "job 4242 on gpu7", or NULL. */
const char *job_notes_find(struct arena *arena, const char *bundle);
/* Does the same, but waits until a note is renewed or all have expired, because a scheduler kills
 * a job's watcher before it can take its note away. It also asks for the lock that stands for a
 * note. */
int job_notes_find_running(struct arena *arena, const char *bundle, const char **job,
                           struct error *err);
