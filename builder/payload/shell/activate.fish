# Source this file in fish to use the bundle. `deactivate` undoes it.

set -l script (builtin realpath (status filename))
set -l helper (string replace --regex '[^/]*$' tfbundle-run -- "$script")
$helper --print-env fish | source
