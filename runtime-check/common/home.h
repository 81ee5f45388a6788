/* Compute nodes and containers often give a user no home, or one that is read-only. */
#pragma once

/* Where packages cannot keep their caches in the home, points them at the node's own disk. */
void home_replace_caches(void);
