# shellcheck shell=sh disable=SC2154,SC2016

set -- "$bundle/bin/tfbundle-run" -- "$@"
# Slurm spreads the tasks of --ntasks-per-gpu evenly even where the nodes' GPUs differ in number,
# which leaves some GPUs idle. Such a job gets a list with each task's node.
if [ -n "${SLURM_NTASKS_PER_GPU-}" ] && [ -n "$all_gpus" ] && [ "$nodes" -gt 1 ]; then
    counts=$(on_each_node sh -c 'echo "gpus $SLURM_NODEID $SLURMD_NODENAME $SLURM_GPUS_ON_NODE"')
    hosts=$(printf '%s\n' "$counts" | sort -k2,2n | awk -v each="$SLURM_NTASKS_PER_GPU" '
        $1 == "gpus" {
            if (!seen[$4]++) kinds++
            for (i = 0; i < $4 * each; i++) list = list "," $3
        }
        END { if (kinds > 1) print substr(list, 2) }')
    [ -z "$hosts" ] || set -- --distribution=arbitrary --overcommit --nodelist="$hosts" "$@"
fi
"$finish" srun --kill-on-bad-exit=1 ${all_gpus:+"$all_gpus"} "$@"
