#!/bin/sh
# Installs the binary, whose recipes and probe are inside it, with its man pages and completions.
# Libraries that came from the folder named last go along, to lib/tfbundle, so that the checkout
# can be deleted.
set -eu
umask 022
binary=$1
prefix=$2
libraries=${3:-$PWD/build/deps/lib}

install -D -m 755 "$binary" "$prefix/bin/tfbundle"
LD_LIBRARY_PATH=$libraries ldd "$binary" | sed -n 's|.*=> \(.*\) (0x.*|\1|p' | while IFS= read -r library; do
    case $library in
    "$libraries"/*) install -D -m 755 "$library" "$prefix/lib/tfbundle/${library##*/}" ;;
    esac
done
"$prefix/bin/tfbundle" manual "$prefix/share/man/man1" >/dev/null
for pair in bash:bash-completion/completions/tfbundle zsh:zsh/site-functions/_tfbundle \
    fish:fish/vendor_completions.d/tfbundle.fish; do
    "$prefix/bin/tfbundle" completion "${pair%%:*}" | install -D -m 644 /dev/stdin "$prefix/share/${pair#*:}"
done
echo "Installed $prefix/bin/tfbundle"
