/* Sites' modules put other Pythons' packages on PYTHONPATH, where they would hide the bundle's. */
#pragma once

/* Takes those off, and says so. `environment` is the virtual environment, or NULL. */
void python_path_filter(const char *bundle, const char *environment);
