# shellcheck shell=sh disable=SC2154,SC2016

# torchrun starts Python itself, once for each GPU or as often as PET_NPROC_PER_NODE says.
case $1 in python | python3) shift ;; esac
start='export PET_NODE_RANK="$SLURM_NODEID"
export PET_NPROC_PER_NODE="${PET_NPROC_PER_NODE:-${SLURM_GPUS_ON_NODE:-gpu}}"
[ -z "${SLURM_CPUS_PER_TASK-}" ] || case $PET_NPROC_PER_NODE in [1-9]*)
    share=$((SLURM_CPUS_PER_TASK / PET_NPROC_PER_NODE))
    export OMP_NUM_THREADS=$((share > 0 ? share : 1)) ;;
esac
exec "$@"'
"$finish" srun --ntasks="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 --kill-on-bad-exit=1 \
    "$bundle/bin/tfbundle-run" sh -c "$start" sh python -m torch.distributed.run \
    --nnodes="$SLURM_JOB_NUM_NODES" --master_addr="$MASTER_ADDR" --master_port="$MASTER_PORT" "$@"
