/* A packed version holds a bundle as one squashfs file, with launchers beside it. */
#pragma once

#define PACKED_IMAGE "bundle.squashfs"
/* This folder has the launcher, the tools that mount and unpack, and PACKED_FACTS. */
#define PACKED_TOOLS "packing"
#define PACKED_LAUNCHER PACKED_TOOLS "/bin/start"
/* Its numbers are the image's size and CRC-32, and the bundle's count of files and their bytes. */
#define PACKED_FACTS PACKED_TOOLS "/facts"

/* The launcher takes these as its first argument. The first runs the rest as a command. */
#define PACKED_RUN "--run"
#define PACKED_AGAIN "--again" /* This does the same, with PACKED_LOCAL set. */
#define PACKED_PRINT "--print-local"
#define PACKED_CLEAN "--clean-local"
/* This variable names the bundle on this node's own disk. */
#define PACKED_LOCAL "TFBUNDLE_LOCAL_BUNDLE"
