/* Downloads show their progress on standard error, as bars on a terminal and as lines in a log. */
#pragma once

#include "base/base.h"

struct progress;
struct progress_bar;

struct progress *progress_new(struct arena *arena);
/* Announce every file before the first transfer. `size_bytes` is -1 if unknown. */
struct progress_bar *progress_add(struct progress *progress, const char *name, int64_t size_bytes);
/* `position` bytes of the file are there, the last `fresh_bytes` of them just received. */
void progress_update(struct progress_bar *bar, uint64_t position, uint64_t fresh_bytes);
void progress_finish(struct progress_bar *bar, bool succeeded);
/* Prints a line about this file that stays above the bars. */
void progress_note(struct progress_bar *bar, const char *text);
void progress_end(struct progress *progress);
