# shellcheck shell=sh

# The ranks meet on this node, at a port that other jobs here are unlikely to take.
export MASTER_ADDR="${MASTER_ADDR:-$(uname -n)}"
export MASTER_PORT="${MASTER_PORT:-$((20000 + SLURM_JOB_ID % 10000))}"
# Some releases of srun do not take this over from sbatch.
[ -z "${SLURM_CPUS_PER_TASK-}" ] || export SRUN_CPUS_PER_TASK="$SLURM_CPUS_PER_TASK"
