# shellcheck shell=sh disable=SC2034

# The job keeps this version, even if a newer one is shipped while it runs.
bundle=$(cd -P -- "$bundle" && pwd)
nodes=${SLURM_JOB_NUM_NODES:-1}
if [ -n "${SLURM_CPUS_PER_TASK-}" ]; then
    export OMP_NUM_THREADS="$SLURM_CPUS_PER_TASK"
fi

# Whatever sbatch's --export kept from this script, each step gets the script's own variables.
unset SRUN_EXPORT_ENV
export PATH SLURM_EXPORT_ENV=ALL

# The caches of Triton and Inductor go to each node's own disk, unless you have placed them.
export TFBUNDLE_LOCAL_CACHES="${TFBUNDLE_LOCAL_CACHES:-1}"

stop() {
    printf '%s\n' "$@" >&2
    exit 2
}
