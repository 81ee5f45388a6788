# shellcheck shell=sh disable=SC2154

node=${SLURMD_NODENAME:-$(uname -n)}
port=$("$bundle/bin/python" -c 'import socket; s = socket.socket(); s.bind(("", 0)); print(s.getsockname()[1])')
JUPYTER_TOKEN=$("$bundle/bin/python" -c 'import binascii, os; print(binascii.hexlify(os.urandom(24)).decode())')
export JUPYTER_TOKEN

# Whoever reads the token can run code as you, and a log may be open elsewhere already. So each log
# gives way to a private copy.
make_private() {
    copy=$(mktemp "$1.XXXXXX") && cat -- "$1" >"$copy" || exit 1
    echo "This log goes on in a private file of the same name. Open it again." >>"$1"
    mv -- "$copy" "$1" || exit 1
}
output=$(readlink /proc/$$/fd/1)
errors=$(readlink /proc/$$/fd/2)
if [ -f "$output" ]; then
    make_private "$output"
    exec >>"$output"
fi
if [ -f "$errors" ]; then
    [ "$errors" = "$output" ] || make_private "$errors"
    exec 2>>"$errors"
fi
printf '%s\n' "On your own computer, run:" \
    "  ssh -N -L $port:$node:$port $(id -un)@${SLURM_SUBMIT_HOST:-LOGIN_NODE}" \
    "Then open:" \
    "  http://127.0.0.1:$port/lab?token=$JUPYTER_TOKEN"

# The login node's runtime folder does not exist here.
unset XDG_RUNTIME_DIR
"$finish" "$bundle/bin/tfbundle-run" python -m jupyterlab --no-browser --ip=0.0.0.0 \
    --port="$port" --port-retries=0 "$@"
