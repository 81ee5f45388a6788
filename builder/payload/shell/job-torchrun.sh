# shellcheck shell=sh disable=SC2154,SC2016

# torchrun starts Python itself, once for each GPU or as often as PET_NPROC_PER_NODE says. In a job
# with --cpus-per-task, those processes share the job's cores on the node equally.
case $1 in python | python3) shift ;; esac
start='export PET_NODE_RANK="$SLURM_NODEID"
export PET_NPROC_PER_NODE="${PET_NPROC_PER_NODE:-${SLURM_GPUS_ON_NODE:-gpu}}"
[ -z "$1" ] || case $PET_NPROC_PER_NODE in [1-9]*)
    share=$((SLURM_CPUS_ON_NODE / PET_NPROC_PER_NODE))
    export OMP_NUM_THREADS=$((share > 0 ? share : 1)) ;;
esac
shift
exec "$@"'
one_task_per_node "$finish" --kill-on-bad-exit=1 --cpu-bind=none \
    "$bundle/bin/tfbundle-run" sh -c "$start" sh "${SLURM_CPUS_PER_TASK-}" \
    python -m torch.distributed.run \
    --nnodes="$nodes" --master_addr="$MASTER_ADDR" --master_port="$MASTER_PORT" "$@"
