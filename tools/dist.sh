#!/bin/sh
# Makes the release: tfbundle compiled against glibc 2.17, with conda-forge's builds of its
# libraries beside it. The argument is the build folder. It needs micromamba.
set -eu
mkdir -p "$1/dist"
work=$(cd "$1/dist" && pwd)
libraries=$work/libraries
export CONDA_OVERRIDE_GLIBC=2.17 CONDA_PKGS_DIRS="$work/packages"

create() {
    prefix=$1
    shift
    [ -d "$prefix/conda-meta" ] ||
        micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@"
}

# Not every conda-forge mirror has cJSON. Debian's needs no newer glibc, as the last check shows.
add_cjson() {
    mkdir -p "$work/debs"
    (cd "$work/debs" && apt-get download -qq libcjson-dev libcjson1)
    for deb in "$work"/debs/*.deb; do
        dpkg-deb --extract "$deb" "$work/debs/tree"
    done
    cp -a "$work/debs/tree/usr/include/cjson" "$libraries/include"
    cp -a "$work"/debs/tree/usr/lib/*/libcjson.so* "$libraries/lib"
}

# Copy the licence of each package that one of the release's libraries came from.
add_licences() {
    for library in "$root"/lib/tfbundle/*; do
        record=$(grep -lF "\"lib/${library##*/}\"" "$libraries"/conda-meta/*.json) || continue
        package=$(basename "$record" .json)
        find "$work/packages" -path "*/$package/info/licenses" -prune \
            -exec cp -rT {} "$root/share/licenses/$package" \;
        mkdir -p "$root/share/licenses/$package"
        grep '"license"' "$record" >"$root/share/licenses/$package/SPDX"
    done
    [ ! -d "$work/debs" ] ||
        install -D -m 644 "$work/debs/tree/usr/share/doc/libcjson1/copyright" "$root/share/licenses/cjson/copyright"
}

create "$work/compiler" gcc_linux-64=12 sysroot_linux-64=2.17
# This compiler would write its own directory into the run path.
find "$work/compiler/lib/gcc" -name specs -exec sed -i 's/%{!static:-rpath [^}]*}//' {} +
# No library may look for its settings under the path that it was installed at.
create "$libraries" --relocate-prefix /nonexistent/tfbundle \
    'libarchive=*=lgpl*' libcurl openssl elfutils yaml zstd libdeflate isa-l
[ -e "$libraries/include/cjson" ] || add_cjson

# DT_RPATH, so that a module's LD_LIBRARY_PATH cannot give it other libraries.
make --no-print-directory -j"$(nproc)" BUILD="$1/dist/objects" \
    CC="$work/compiler/bin/x86_64-conda-linux-gnu-gcc" CFLAGS=-O2 LDFLAGS='-s -liconv' \
    DEPS_CFLAGS="-isystem '$libraries/include'" \
    DEPS_LDFLAGS="-L'$libraries/lib' -Wl,-rpath-link,'$libraries/lib' -Wl,--disable-new-dtags,-rpath,'\$\$ORIGIN/../lib/tfbundle'" \
    "$1/dist/objects/tfbundle"

name=tfbundle-$(sed -n 's/.*TFBUNDLE_VERSION "\(.*\)"/\1/p' builder/version.h)-linux-x86_64
root=$work/$name
rm -rf "$root"
tools/install.sh "$work/objects/tfbundle" "$root" "$libraries/lib" >/dev/null
mkdir -p "$root/share/licenses" "$root/share/doc/tfbundle"
cp -r ./*.md LICENSE docs "$root/share/doc/tfbundle"
add_licences

if readelf -d "$root/bin/tfbundle" | grep -F "$work" >&2; then
    echo "dist: the program names the directory that it was built in" >&2
    exit 1
fi
newest=$(readelf -V "$root/bin/tfbundle" "$root"/lib/tfbundle/* | grep -o 'Name: GLIBC_[0-9.]*' | sort -V | tail -1)
if [ "$(printf '%s\n' "$newest" 'Name: GLIBC_2.17' | sort -V | tail -1)" != 'Name: GLIBC_2.17' ]; then
    echo "dist: a library needs ${newest#* }" >&2
    exit 1
fi
tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner --mode=go+rX -czf "$1/$name.tar.gz" "$name"
echo "Wrote $1/$name.tar.gz"
