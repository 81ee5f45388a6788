/* This reads a Jupyter notebook of any format from 3 on. */
#pragma once

#include "base/base.h"

/* Lists the text of each code cell. A notebook in another language than Python has none. */
int notebook_read_cells(struct arena *arena, const char *path, struct texts *cells,
                        struct error *err);
