#!/bin/sh
# Makes the release: tfbundle compiled against glibc 2.17, with conda-forge's builds of its
# libraries beside it. The arguments are the build folder and the processor. It needs micromamba.
set -eu
machine=$2
case $machine in
x86_64) subdir=linux-64 debian=amd64 gcc='=12' ;;
aarch64) subdir=linux-aarch64 debian=arm64 gcc='>=12,<15' ;;
*) echo "dist: PLATFORM must be x86_64 or aarch64, not '$machine'" >&2 && exit 2 ;;
esac
mkdir -p "$1/dist/$machine"
work=$(cd "$1/dist/$machine" && pwd)
libraries=$work/libraries
export CONDA_OVERRIDE_GLIBC=2.17 CONDA_PKGS_DIRS="$work/packages"

create() {
    prefix=$1
    shift
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@"
}

# Not every conda-forge mirror has these. Each row then gives Debian's packages, its headers, and its
# files to link. The static ones are for libraries whose shared form needs a newer glibc.
scarce='
cjson libcjson-dev cjson libcjson.so
isa-l libisal-dev isa-l,isa-l.h libisal.so
elfutils libelf-dev libelf.h,gelf.h libelf.a,libz.a
libarchive=*=lgpl* libarchive-dev,libbz2-dev,liblzma-dev,nettle-dev archive.h,archive_entry.h libarchive.a,libnettle.a,libbz2.a,liblzma.a,libz.a'

add_from_debian() (
    IFS=,
    # shellcheck disable=SC2086 # one word for each package
    tools/unpack-debs.sh "$debian" "$work/debian" $1
    for header in $2; do
        cp -a "$work/debian/usr/include/$header" "$libraries/include"
    done
    for file in $3; do
        cp -a "$work"/debian/usr/lib/*/"$file"* "$libraries/lib"
    done
    case $3 in *.a) echo "INPUT($3 -lzstd)" | tr , ' ' >"$libraries/lib/${3%%.*}.so" ;; esac
    for package in $1; do
        install -D -m 644 "$work/debian/usr/share/doc/$package/copyright" "$work/licenses/${package%-dev}/copyright"
    done
)

make_libraries() {
    set -- libcurl openssl yaml zstd libdeflate libiconv
    lacking=
    while read -r spec row; do
        if [ -n "$spec" ] && create "$libraries" --dry-run --platform "$subdir" "$spec" >/dev/null 2>&1; then
            set -- "$@" "$spec"
        else
            lacking="$lacking$row
"
        fi
    done <<END
$scarce
END
    # No library may look for its settings under the path that it was installed at.
    create "$libraries" --platform "$subdir" --relocate-prefix /nonexistent/tfbundle "$@"
    printf %s "$lacking" | while read -r packages headers files; do
        [ -z "$packages" ] || add_from_debian "$packages" "$headers" "$files" </dev/null
    done
    touch "$libraries/complete"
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
    [ ! -d "$work/licenses" ] || cp -r "$work/licenses/." "$root/share/licenses"
}

[ -d "$work/compiler/conda-meta" ] || create "$work/compiler" "gcc_impl_$subdir$gcc" "sysroot_$subdir=2.17"
# This compiler would write its own directory into the run path.
find "$work/compiler/lib/gcc" -name specs -exec sed -i 's/%{!static:-rpath [^}]*}//' {} +
[ -e "$libraries/complete" ] || { rm -rf "$libraries" && make_libraries; }

# DT_RPATH, so that a module's LD_LIBRARY_PATH cannot give it other libraries.
make --no-print-directory -j"$(nproc)" BUILD="$1/dist/$machine/objects" \
    CC="$work/compiler/bin/$machine-conda-linux-gnu-gcc" CFLAGS=-O2 LDFLAGS='-s -liconv' \
    DEPS_CFLAGS="-isystem '$libraries/include'" \
    DEPS_LDFLAGS="-L'$libraries/lib' -Wl,-rpath-link,'$libraries/lib' -Wl,--disable-new-dtags,-rpath,'\$\$ORIGIN/../lib/tfbundle'" \
    "$1/dist/$machine/objects/tfbundle"

name=tfbundle-$(sed -n 's/.*TFBUNDLE_VERSION "\(.*\)"/\1/p' builder/version.h)-linux-$machine
root=$work/$name
rm -rf "$root"
tools/install.sh "$work/objects/tfbundle" "$root" "$libraries/lib" "$1/tfbundle" >/dev/null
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
