/* TensorFlow's C API does not tell a GPU's name or compute capability, so this asks the driver. */
#pragma once

#include <stdio.h>

/* Writes a line for each visible GPU, in the words of TensorFlow's physical_device_desc. */
void gpus_describe(FILE *out);
