#!/bin/sh
# Fills a folder with all that `make gpu-check` needs on a machine that has no network: the release
# of tfbundle, and the few packages of node.json. The arguments are the build folder and that folder.
set -eu
build=$1
kit=$2
limit_mib=60

version=$(sed -n 's/.*TFBUNDLE_VERSION "\(.*\)"/\1/p' builder/version.h)
mkdir -p "$kit"
cp "$build/tfbundle-$version-linux-$(uname -m).tar.gz" "$kit/tfbundle.tar.gz"
cp tools/gpu-check/*.py tools/gpu-check/*.json tools/gpu-check/*.pbtxt "$kit"
cp "$build/runtime/engine" builder/payload/python/_tfbundle_tf1_channel.py "$kit"
for framework in tensorflow torch jax; do
    cp "builder/payload/checks/$framework.py" "$kit/check_$framework.py"
done
python3 -B tools/downloads.py "$build/tfbundle" "$kit/node.json" "$kit/downloads"

size_mib=$(du -sm --apparent-size "$kit" | cut -f1)
if [ "$size_mib" -ge $limit_mib ]; then
    echo "gpu-kit: $kit has $size_mib MiB, and must stay under $limit_mib; delete it and try again" >&2
    exit 1
fi
echo "Wrote $kit, $size_mib MiB. On the GPU machine, run 'make gpu-check' or 'python3 $kit/run.py'."
