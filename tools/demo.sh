#!/bin/sh
# Builds a real bundle, moves it, computes with its TensorFlow and runs its probe.
set -eu
tfbundle=$1
downloads=$2
recipe=tf-1.13-cuda10
built=build/demo/built
moved="build/demo/moved here"

step() {
    printf '\n== %s\n' "$*"
}

rm -rf build/demo
if command -v micromamba >/dev/null && python3 -m pip --version >/dev/null 2>&1; then
    step "Getting the files of $recipe with pip and micromamba"
    python3 -B tools/downloads.py "$tfbundle" $recipe "$downloads"
    set -- --offline --from "$downloads"
else
    set --
fi

step "tfbundle build $recipe"
"$tfbundle" build $recipe -o $built --cache "${TFBUNDLE_CACHE:-build/store}" "$@"

step "Moving the bundle to '$moved', and computing with it"
mv $built "$moved"
"$moved/bin/python" -c '
import tensorflow as tf
with tf.Session(config=tf.ConfigProto(device_count={"GPU": 0})) as session:
    print("TensorFlow", tf.__version__, "says 10 + 32 =", session.run(tf.constant(10) + 32))'

step "Asking the probe whether this machine can run it on a GPU"
status=0
"$moved/bin/tfbundle-check" || status=$?
case $status in
0) ;;
1[0-8]) echo "That is a finding about this machine, not a fault of the bundle." ;;
*) exit $status ;;
esac
printf "\nThe bundle is in '%s'. Try: source '%s/bin/activate'\n" "$moved" "$moved"
