/* These kernels run py_func and its kin by calling back into Python. */
#pragma once

/* A kernel that finds no idle channel sends Python a new one over `control`. */
void callbacks_register(int control);
