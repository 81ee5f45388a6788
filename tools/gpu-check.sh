#!/bin/sh
# Tries the probe on this machine's real GPU, with no network, and saves what it printed.
# It uses the named bundle, else each built-in recipe that fits and whose files are at hand.
set -u
tfbundle=$1
downloads=$2
bundle=$3
report=build/gpu-check.txt
scratch=build/gpu-check-bundle
failures=0
bundles=0

say() {
    printf '%s\n' "$*" | tee -a $report
}

try() {
    say "== $*"
    output=$("$@" 2>&1)
    status=$?
    say "$output"
    say "-- exit status $status"
    [ $status = 0 ] || failures=$((failures + 1))
}

try_bundle() {
    bundles=$((bundles + 1))
    try "$1/bin/tfbundle-check" --framework
    try "$1/bin/tfbundle-run" --pick-gpu printenv CUDA_VISIBLE_DEVICES
}

unset TFBUNDLE_ROOT
mkdir -p build "$downloads"
: >$report
try "$tfbundle" check
if [ $failures != 0 ]; then
    say "This machine has no working GPU, so nothing else was tried."
    exit 1
fi

if [ -n "$bundle" ]; then
    try_bundle "$bundle"
else
    for recipe in $("$tfbundle" check --json | grep '"recipes"' | grep -o '"name": "[^"]*"' | cut -d'"' -f4); do
        if "$tfbundle" build "$recipe" -o $scratch --force --offline --from "$downloads" \
            --cache "${TFBUNDLE_CACHE:-build/store}" >build/gpu-check-build.txt 2>&1; then
            try_bundle $scratch
        else
            say "== $recipe was not built: $(grep -m1 '^tfbundle:' build/gpu-check-build.txt)"
        fi
        rm -rf $scratch
    done
fi
if [ $bundles = 0 ]; then
    say "Only the driver and the kernel were tried. For cuBLAS, cuDNN and TensorFlow, add BUNDLE=DIR,"
    say "or first run 'make downloads RECIPE=NAME DIR=$downloads' on a connected machine."
fi
say "Bundles tried: $bundles. Failed steps: $failures. The report is $report."
[ $failures = 0 ]
