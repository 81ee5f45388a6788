/* Each user has one private directory on a node's own disk, for caches and for packed versions. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

/* Creates it. Returns NULL if no place is safe from other users, or lets programs run. */
const char *local_folder(void);
/* Creates one in every usable place, and lists them, the best first. The list ends with NULL. */
const char *const *local_folders(void);
/* If a job script asks for it, puts Triton's and Inductor's caches there, and gives the driver's
 * cache a lasting place where the home is read-only. What the user has placed stays. */
void local_folder_take_caches(void);
/* This is lstat(), which glibc 2.17 has under another name. */
bool local_folder_status(const char *path, struct stat *status);
