/* How each scheduler tells a job which GPUs are its own, besides CUDA_VISIBLE_DEVICES. The probe
 * reads this table, and the build copies it for the bundle's Python. */
#pragma once

#include <stdbool.h>

static const struct scheduler {
    const char *name;
    const char *job;        /* the variable that every job has */
    const char *evidence;   /* a second one, where other programs also set the first; or NULL */
    const char *grants[2];  /* variables that list the GPUs; the first that is set counts */
    const char *grant_file; /* a variable that names a file of "HOST-gpuN" lines; or NULL */
    const char *cores;      /* a variable with the job's cores on this node; or NULL */
    const char *request;    /* how a job asks for one GPU */
    bool may_not_say;       /* many sites count GPUs without saying which a job gets */
} schedulers[] = {
    { "Slurm", "SLURM_JOB_ID", .grants = { "SLURM_STEP_GPUS", "SLURM_JOB_GPUS" },
      .cores = "SLURM_JOB_CPUS_PER_NODE", .request = "--gres=gpu:1" },
    { "PBS", "PBS_JOBID", .grant_file = "PBS_GPUFILE", .cores = "NCPUS",
      .request = "-l select=1:ngpus=1", .may_not_say = true },
    { "LSF", "LSB_JOBID", .grants = { "CUDA_VISIBLE_DEVICES_ORIG" }, .request = "-gpu num=1" },
    { "SGE", "JOB_ID", "SGE_ROOT", .grants = { "SGE_HGR_gpu", "SGE_HGR_gpu_card" },
      .request = "-l gpu=1", .may_not_say = true },
    { 0 },
};
