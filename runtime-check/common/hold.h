/* A program that starts from a bundle shows that the bundle is in use, so that it is not rebuilt,
 * pruned or cleared away. The sign lasts as long as the process or a child of it lives. */
#pragma once

/* Takes a shared lock on the bundle's directory for this node, and leaves a note for other nodes.
 */
void hold_bundle(const char *bundle);
/* Moves a descriptor that holds a lock to where it outlasts exec. */
void hold_descriptor(int fd);
