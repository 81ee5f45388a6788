/* Activation changes this process's environment, and every shell's script prints the result. All
 * state lives in variables, so it survives sbatch and needs no shell function. */
#pragma once

/* Returns the variables that every activation may change, ending with NULL. */
const char *const *activation_variables(void);

/* Puts the bundle first, even if it is active already. */
void activation_enter(const char *root);
/* Undoes the latest activation, keeping whatever the user has changed since. */
void activation_leave(void);
