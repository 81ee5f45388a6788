# shellcheck shell=sh disable=SC2034,SC2209

# The job keeps this version, even if a newer one is shipped while it runs.
bundle=$(cd -P -- "$bundle" && pwd)
if [ -n "${SLURM_CPUS_PER_TASK-}" ]; then
    export OMP_NUM_THREADS="$SLURM_CPUS_PER_TASK"
fi

# The caches of CUDA, Triton and Inductor go to each node's own disk, unless you have placed them.
export TFBUNDLE_LOCAL_CACHES="${TFBUNDLE_LOCAL_CACHES:-1}"

on_each_node() {
    if [ "${SLURM_JOB_NUM_NODES:-1}" -gt 1 ]; then
        srun --nodes="$SLURM_JOB_NUM_NODES" --ntasks="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 \
            --kill-on-bad-exit=0 "$@"
    else
        "$@"
    fi
}

# A packed version leaves a copy or a mount on each node, so this shell stays to remove those.
finish=exec
if [ -f "$bundle/bundle.squashfs" ]; then
    finish=command
    trap 'on_each_node "$bundle/bin/tfbundle-run" --clean-local || :' EXIT
fi

# Unless every granted GPU works, the job ends here with the probe's status, and does not crawl on
# the CPU. TFBUNDLE_CHECK_TIMEOUT sets the limit for each step of the probe, in seconds.
on_each_node env TFBUNDLE_CHECK_JOB=1 "$bundle/bin/tfbundle-run" tfbundle-check >&2 || {
    status=$?
    [ "${TFBUNDLE_ALLOW_CPU-}" = 1 ] || exit "$status"
}
