/* Compilers write paths into users' files, so they get real ones in place of conda's prefix. */
#pragma once

/* Becomes the bundle's own compiler or tool of that name. For conda's name of a compiler, which
 * mpicc asks for, the host's will do where the bundle has none. */
_Noreturn void compiler_run(const char *root, const char *name, int argc, char **argv);
