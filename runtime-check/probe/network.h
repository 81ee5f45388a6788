/* NCCL falls back to TCP without a word. So this has the bundle's own NCCL start a communicator of
 * one rank, and reads in its log which network it chose. File names are from NCCL 2.30.7. */
#pragma once

#include "probe/fabric.h"
#include "probe/needs.h"

/* Runs in a child that sees one GPU, and prints NCCL's log. */
void network_ask(const struct needs *needs, struct network_findings *network);
/* Returns true in a job on several nodes with a fast network, unless the user allows TCP. */
bool network_must_be_fast(struct fabric fabric);
/* `ending` says how that child ended, as child_wait() does. */
void network_judge(const struct needs *needs, struct fabric fabric, const char *log,
                   const char *ending, struct network_findings *network);
/* Returns true if that is NCCL's name for TCP. */
bool network_is_tcp(const char *name);
