#!/bin/sh
# Installs what is missing for building tfbundle, or with "test" for testing it too: with apt where
# that is allowed, else without root from conda-forge into build/deps, else it names the packages.
set -eu

deps=$PWD/build/deps
PATH=$PATH:$deps/bin
export PKG_CONFIG_PATH="$deps/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}"

# How to look for it, what to look for, Debian's package, conda-forge's packages.
for_building='
program    cc         gcc,libc6-dev        c-compiler
program    pkg-config pkg-config           pkg-config
library    libarchive libarchive-dev       libarchive
library    libcurl    libcurl4-openssl-dev libcurl,zlib,zstd
library    libcrypto  libssl-dev           openssl
library    libcjson   libcjson-dev         cjson
library    libelf     libelf-dev           elfutils'
for_testing='
library    cmocka     libcmocka-dev        cmocka
program    python3    python3              python
program    readelf    binutils             binutils
program    zstd       zstd                 zstd
program    openssl    openssl              openssl
program    zsh        zsh                  zsh
program    fish       fish                 fish
program    tcsh       tcsh                 tcsh
program    dash       dash                 -
program    makeself   makeself             -'

find_missing() {
    apt_packages=
    conda_packages=
    while read -r kind name debian conda; do
        case $kind in
        program) ! command -v "$name" >/dev/null || continue ;;
        library) ! pkg-config --modversion "$name" >/dev/null 2>&1 || continue ;;
        *) continue ;;
        esac
        apt_packages="$apt_packages $(echo "$debian" | tr , ' ')"
        [ "$conda" = - ] || conda_packages="$conda_packages $(echo "$conda" | tr , ' ')"
    done <<END
$for_building
$([ "$purpose" != test ] || echo "$for_testing")
END
}

install_with_apt() {
    command -v apt-get >/dev/null || return 1
    as_root=
    [ "$(id -u)" = 0 ] || as_root='sudo -n'
    $as_root true 2>/dev/null || return 1
    echo "Installing missing packages with apt:$apt_packages"
    $as_root apt-get update -qq || true
    # shellcheck disable=SC2086 # one word for each package
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        $apt_packages >/dev/null
}

install_with_conda() {
    for tool in micromamba mamba conda; do
        command -v $tool >/dev/null || continue
        echo "Installing missing packages with $tool into build/deps:$conda_packages"
        verb=create
        [ ! -d "$deps/conda-meta" ] || verb=install
        # shellcheck disable=SC2086 # one word for each package
        CONDA_PKGS_DIRS=$PWD/build/conda-packages $tool $verb --yes --quiet --prefix "$deps" \
            --override-channels --channel conda-forge $conda_packages && return
    done
    return 1
}

purpose=${1:-build}
find_missing
[ -n "$apt_packages" ] || exit 0
install_with_apt || [ -z "$conda_packages" ] || install_with_conda || true
find_missing
if [ -n "$conda_packages" ]; then
    echo "Some build dependencies are missing and cannot be installed from here." >&2
    echo "  Debian or Ubuntu packages:$apt_packages" >&2
    echo "  conda-forge packages:$conda_packages" >&2
    exit 1
fi
[ -z "$apt_packages" ] || echo "Not installed, so their tests are skipped:$apt_packages"
