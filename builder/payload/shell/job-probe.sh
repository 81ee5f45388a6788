# shellcheck shell=sh disable=SC2034,SC2154,SC2209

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
    # Status 19 is about the network, which has a switch of its own.
    [ "${TFBUNDLE_ALLOW_CPU-}" = 1 ] && [ "$status" != 19 ] || exit "$status"
}
