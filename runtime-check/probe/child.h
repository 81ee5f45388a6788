/* A driver can crash or hang its caller, so all driver work happens in child processes. */
#pragma once

#include <stddef.h>

/* Zeroed memory that children share with their parent. */
void *child_shared_memory(size_t size_bytes);
/* NULL if `work` returned. Otherwise says how it ended: "crashed (...)" or "hung for ...". */
const char *child_run(void (*work)(void *context), void *context, int limit_seconds);
