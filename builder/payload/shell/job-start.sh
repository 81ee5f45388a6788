# shellcheck shell=sh

# The job keeps this version, even if a newer one is shipped while it runs.
bundle=$(cd -P -- "$bundle" && pwd)
if [ -n "${SLURM_CPUS_PER_TASK-}" ]; then
    export OMP_NUM_THREADS="$SLURM_CPUS_PER_TASK"
fi

# Unless every granted GPU works, the job ends here with the probe's status, and does not crawl on
# the CPU. TFBUNDLE_CHECK_TIMEOUT sets the limit for each step of the probe, in seconds.
TFBUNDLE_CHECK_JOB=1 "$bundle/bin/tfbundle-run" tfbundle-check >&2 || {
    status=$?
    [ "${TFBUNDLE_ALLOW_CPU-}" = 1 ] || exit "$status"
}
