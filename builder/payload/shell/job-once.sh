# shellcheck shell=sh disable=SC2154

case $nodes:${1##*/} in
1:*) ;;
*:python* | *:torchrun | *.py)
    stop "This job has $nodes nodes, but '$1' would run on the first alone." \
        "Give sbatch --nodes=1, or write the script with 'tfbundle emit sbatch --nodes $nodes'." \
        "If your program starts the other nodes itself, put 'env' before it."
    ;;
esac
