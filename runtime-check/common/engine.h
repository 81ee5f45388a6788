/* These are the places of the engine for TensorFlow 1 in a bundle. */
#pragma once

/* The Makefile gives the program a run path from this directory to lib/. */
#define ENGINE_FOLDER "libexec/tfbundle/engine"
#define ENGINE_PROGRAM ENGINE_FOLDER "/tfbundle-engine"
#define ENGINE_LIBRARY ENGINE_FOLDER "/libtensorflow_cc.so.2"
