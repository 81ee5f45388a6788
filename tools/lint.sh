#!/bin/sh
# Runs every linter. The argument is the compiler flags. .ci/run shows how to install them.
set -eu

files() {
    git ls-files --cached --others --exclude-standard "$@"
}

python3 tools/layers.py .
files '*.c' '*.h' '*.cpp' | xargs clang-format --dry-run --Werror
# Without carets, clang does not count the warnings that it hides in system headers.
# shellcheck disable=SC2086 # one word for each flag
files '*.c' | xargs -P "$(nproc)" -I{} clang-tidy --quiet {} -- $1 -fno-caret-diagnostics \
    -DCUDA_LEVEL=12020 -DPTX_LEVEL=82
files '*.sh' .ci/run tests/doubles/quick_pip | xargs shellcheck
ruff check --quiet .
ruff format --quiet --check .
mypy tools builder/payload/python/*.py builder/payload/host/*.py
# As text, because a file called torch.py would hide the package that it imports.
for script in builder/payload/smoke/*.py builder/payload/checks/*.py; do
    mypy -c "$(cat "$script")" || { echo "in $script" && exit 1; }
done
