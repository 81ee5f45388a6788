#!/bin/sh
# Installs the binary, whose recipes and probe are inside it. Libraries that came from build/deps
# go along, to lib/tfbundle, so that the checkout can be deleted.
set -eu
binary=$1
prefix=$2

install -D -m 755 "$binary" "$prefix/bin/tfbundle"
ldd "$binary" | sed -n 's|.*=> \(.*/build/deps/lib/.*\) (0x.*|\1|p' | while IFS= read -r library; do
    install -D -m 755 "$library" "$prefix/lib/tfbundle/${library##*/}"
done
echo "Installed $prefix/bin/tfbundle"
