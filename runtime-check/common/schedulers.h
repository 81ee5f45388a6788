/* This table says how each scheduler names a job's GPUs, besides CUDA_VISIBLE_DEVICES. The probe
 * reads it, and the build copies it for the bundle's Python. */
#pragma once

#include <stdbool.h>

static const struct scheduler {
    const char *name;
    const char *job;        /* Every job has this variable. */
    const char *evidence;   /* If other programs set `job` too, this must also be set. */
    const char *grants[2];  /* The first of these variables that is set lists the GPUs. */
    const char *grant_file; /* This variable may name a file of "HOST-gpuN" lines. */
    const char *cores;      /* This variable may count the job's cores on this node. */
    const char *nodes;      /* This variable counts the job's nodes, */
    const char *hosts;      /* or this one names them: itself, or in the file that it names. */
    const char *request;    /* A job asks for one GPU like this. */
    bool may_not_say;       /* Many sites count GPUs without saying which a job gets. */
} schedulers[] = {
    { "Slurm", "SLURM_JOB_ID", .grants = { "SLURM_STEP_GPUS", "SLURM_JOB_GPUS" },
      .cores = "SLURM_JOB_CPUS_PER_NODE", .nodes = "SLURM_JOB_NUM_NODES",
      .request = "--gres=gpu:1" },
    { "PBS", "PBS_JOBID", .grant_file = "PBS_GPUFILE", .cores = "NCPUS", .hosts = "PBS_NODEFILE",
      .request = "-l select=1:ngpus=1", .may_not_say = true },
    { "LSF", "LSB_JOBID", .grants = { "CUDA_VISIBLE_DEVICES_ORIG" }, .hosts = "LSB_MCPU_HOSTS",
      .request = "-gpu num=1" },
    { "SGE", "JOB_ID", "SGE_ROOT", .grants = { "SGE_HGR_gpu", "SGE_HGR_gpu_card" },
      .nodes = "NHOSTS", .request = "-l gpu=1", .may_not_say = true },
    { 0 },
};
