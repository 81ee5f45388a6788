# shellcheck shell=sh disable=SC2034,SC2154

# Prints the GPUs in one field of Slurm's record of this job. Its items are like "gpu:a100:4".
count_gpus() {
    printf '%s\n' "$record" | awk -v job="JobId=$SLURM_JOB_ID" -v key="$1" '
        /^JobId=/ { is_ours = $1 == job }
        is_ours && sub("^ *" key "=", "") {
            for (i = split($1, items, ","); i > 0; i--) {
                if (items[i] !~ "^(gres[:/])?gpu($|[:=])") continue
                count = match(items[i], /[:=][0-9]+$/) ? substr(items[i], RSTART + 1) + 0 : 1
                if (key == "JOB_GRES") total += count
                else if (count > total) total = count
            }
        }
        END { print total + 0 }'
}

# A step inherits the job's request, and not its grant. Only a count for each node gives a step of
# one task all of that node's GPUs, and --exclusive grants more than any request. Otherwise the
# steps have to ask with $all_gpus.
all_gpus=
if [ "$nodes" -gt 1 ] || [ -n "$launcher${SLURM_GPUS_PER_NODE-}" ]; then
    record=$(scontrol --details show job "$SLURM_JOB_ID")
    granted=$(count_gpus JOB_GRES)
    asked=$(($(count_gpus TresPerNode) * nodes))
    if [ "$granted" -gt "$asked" ]; then
        all_gpus=--gpus=$granted
    elif [ "$granted" -gt 0 ] && [ "$granted" -lt "$asked" ]; then
        stop "This job asked for $asked GPUs and has $granted, since --gres outranks --gpus-per-node." \
            "Give sbatch --gres=gpu:$((asked / nodes)) in place of --gpus-per-node."
    fi
    unset SLURM_GPUS_PER_NODE SLURM_GPUS_PER_SOCKET
fi

# Starts one task on each node, with all of the job's GPUs and cores there. The first argument is
# "exec" or "command". srun would take these variables for its own options.
one_task_per_node() {
    unset SLURM_GPUS_PER_TASK SLURM_TRES_PER_TASK SLURM_GPU_BIND SLURM_TRES_BIND \
        SLURM_NTASKS_PER_GPU SLURM_NTASKS_PER_TRES SLURM_DISTRIBUTION \
        SLURM_CPUS_PER_TASK SRUN_CPUS_PER_TASK SLURM_CPUS_PER_GPU
    how=$1
    shift
    "$how" srun --nodes="$nodes" --ntasks="$nodes" --ntasks-per-node=1 ${all_gpus:+"$all_gpus"} "$@"
}

on_each_node() (
    [ "$nodes" -gt 1 ] || exec "$@"
    one_task_per_node exec --kill-on-bad-exit=0 --wait=0 "$@"
)
