# shellcheck shell=sh

# The job keeps this version, even if a newer one is shipped while it runs.
bundle=$(cd -P -- "$bundle" && pwd)
if [ -n "${SLURM_CPUS_PER_TASK-}" ]; then
    export OMP_NUM_THREADS="$SLURM_CPUS_PER_TASK"
fi

# Without a working GPU the job ends here, with the probe's status, and does not crawl on the CPU.
"$bundle/bin/tfbundle-run" tfbundle-check >&2 || {
    status=$?
    [ "${TFBUNDLE_ALLOW_CPU-}" = 1 ] || exit "$status"
}
