/* conda's packages hold their prefix as text. In a bundle that text is PREFIX_PATH, and each
 * launcher opens the bundle's PREFIX_FOLDER as that descriptor. So it holds after any move. */
#pragma once

#include "common/machine.h"

/* It is below the usual limit of 1,024, and above what shells and MPI launchers pass down. */
#define PREFIX_FD 987
#define PREFIX_PATH PREFIX_PATH_OF(PREFIX_FD)
#define PREFIX_PATH_OF(fd) "/proc/self/fd/" PREFIX_DIGITS_OF(fd)
#define PREFIX_DIGITS_OF(fd) #fd
/* This has conda's whole bin/, and a link to each other top directory of the bundle. */
#define PREFIX_FOLDER "prefix"
/* This has a link to the launcher for each program in that bin/, and goes on PATH in its place. So
 * a program finds its data even if its parent closed the descriptor. */
#define LAUNCHERS_FOLDER PREFIX_FOLDER "/launchers"

/* Each of conda's programs, and each compiler, is started through a link to this. */
#define PROGRAM_LAUNCHER "libexec/tfbundle/program"
/* The compilers are a conda prefix of their own. The second directory has links under plain names.
 */
#define TOOLCHAIN_FOLDER "libexec/tfbundle/toolchain"
#define COMPILERS_FOLDER "libexec/tfbundle/compilers"
/* conda's compilers have this before their names. */
#define TOOLCHAIN_TARGET OWN_MACHINE "-conda-linux-gnu-"
/* While a source archive is built, this holds the option that hides the build's directory. */
#define TOOLCHAIN_PATH_MAP "TFBUNDLE_PATH_MAP"

/* A bundle from before there was such a directory is left alone. */
void prefix_open(const char *bundle);
/* Puts the bundle's compilers first on PATH, and conda's programs last, where they hide nothing. */
void prefix_extend_path(const char *bundle);
