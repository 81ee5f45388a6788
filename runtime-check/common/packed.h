/* A packed version holds a bundle as one squashfs file, with launchers beside it. */
#pragma once

#define PACKED_IMAGE "bundle.squashfs"
/* This directory has the launcher, the tools that mount and unpack, and PACKED_FACTS. */
#define PACKED_TOOLS "packing"
#define PACKED_LAUNCHER PACKED_TOOLS "/bin/start"
/* Its numbers are the image's size and CRC-32, and the bundle's count of files and their bytes. */
#define PACKED_FACTS PACKED_TOOLS "/facts"
/* This has the CRC-32 of each PACKED_PIECE_BYTES of the image, as 4 bytes, lowest first. */
#define PACKED_CHECKSUMS PACKED_TOOLS "/checksums"
#define PACKED_PIECE_BYTES 16384
/* squashfuse reads the image through this library, which finds the checksums by that variable. */
#define PACKED_CHECKER "libchecked-reads.so"
#define PACKED_CHECKSUMS_VARIABLE "TFBUNDLE_CHECKSUMS"
/* squashfuse is told that the image starts this far into its file, and the library subtracts that
 * again. So nothing can be mounted without the library. */
#define PACKED_CHECKED_OFFSET (1LL << 60)
/* Beside a mount or a copy on a node, a link of this name leads to the version. */
#define PACKED_ORIGIN "tfbundle-version"

/* The launcher takes these as its first argument. The first runs the rest as a command. */
#define PACKED_RUN "--run"
#define PACKED_AGAIN "--again" /* This does the same, with PACKED_LOCAL set. */
#define PACKED_PRINT "--print-local"
#define PACKED_CLEAN "--clean-local"
/* This variable names the bundle on this node's own disk. */
#define PACKED_LOCAL "TFBUNDLE_LOCAL_BUNDLE"
/* This one does too, and stays set, as a sign that a process uses that directory. */
#define PACKED_IN_USE "TFBUNDLE_USES_LOCAL"
