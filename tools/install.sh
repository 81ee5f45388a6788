#!/bin/sh
# Installs the binary, whose recipes and probe are inside it, with its man pages and completions.
# Libraries that came from the folder named third go along, to lib/tfbundle, so that the checkout
# can be deleted. If the binary is for another processor, a fourth argument names one that runs here.
set -eu
umask 022
binary=$1
prefix=$2
libraries=${3:-$PWD/build/deps/lib}
native=${4:-$binary}

add_libraries_of() {
    for name in $(readelf -d "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'); do
        case $added in *" $name "*) continue ;; esac
        [ -e "$libraries/$name" ] || continue
        added="$added$name "
        install -D -m 755 "$libraries/$name" "$prefix/lib/tfbundle/$name"
        add_libraries_of "$libraries/$name"
    done
}

install -D -m 755 "$binary" "$prefix/bin/tfbundle"
added=' '
[ ! -d "$libraries" ] || add_libraries_of "$binary"
"$native" manual "$prefix/share/man/man1" >/dev/null
for pair in bash:bash-completion/completions/tfbundle zsh:zsh/site-functions/_tfbundle \
    fish:fish/vendor_completions.d/tfbundle.fish; do
    "$native" completion "${pair%%:*}" | install -D -m 644 /dev/stdin "$prefix/share/${pair#*:}"
done
echo "Installed $prefix/bin/tfbundle"
