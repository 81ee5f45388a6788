/* Activation as changes to this process's environment, which every shell's script prints from.
 * All state lives in variables, so it survives sbatch and needs no shell function. */
#pragma once

/* The variables that the two functions below may change. Ends with NULL. */
const char *const *activation_variables(void);

/* Puts the bundle first, even if it is active already. */
void activation_enter(const char *root);
/* Undoes the latest activation, keeping whatever the user has changed since. */
void activation_leave(void);
