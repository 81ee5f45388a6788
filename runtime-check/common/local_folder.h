/* Each user has one private folder on a node's own disk, for caches and for packed versions. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

/* Creates it. Returns NULL if no place is safe from other users, or lets programs run. */
const char *local_folder(void);
/* If a job script asks for it, puts there the caches that the user has not placed. */
void local_folder_take_caches(void);
/* This is lstat(), which glibc 2.17 has under another name. */
bool local_folder_status(const char *path, struct stat *status);
