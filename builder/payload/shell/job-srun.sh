# shellcheck shell=sh disable=SC2154

"$finish" srun --kill-on-bad-exit=1 "$bundle/bin/tfbundle-run" -- "$@"
