/* bin/python and tfbundle-run both do this before they become another program. */
#pragma once

/* Returns the bundle under `root`, which is a bundle or a virtual environment with a copy of our
 * programs. Returns NULL, and prints the remedy, if that bundle is gone. */
const char *start_up_find_bundle(const char *root);
/* Shows `prune` and `build --force` on this node that the bundle is in use, for as long as this
 * process or a child of it lives. */
void start_up_hold(const char *bundle);
