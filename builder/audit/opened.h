/* The libraries that an installed TensorFlow opens by name, which no ELF header lists. */
#pragma once

#include "base/list.h"

/* `package` is TensorFlow's folder. Empty if its build_info.py names no CUDA. */
struct list opened_by_tensorflow(struct arena *arena, const char *package);
