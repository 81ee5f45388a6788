#!/bin/sh
# Installs what is missing for building tfbundle, or with "test" for testing it too: with apt as root,
# and otherwise from conda-forge into build/deps. If neither works, it names the packages.
set -eu

# The tests run the newest solvers that `lock` accepts from a host.
uv=0.13.15
micromamba=2.9.0
deps=$PWD/build/deps
PATH=$deps/uv/bin:$deps/micromamba/bin:$PATH:$deps/bin

# Each row has a program or a header to look for, Debian's packages and conda-forge's package.
for_building='
cc            gcc,libc6-dev        c-compiler
archive.h     libarchive-dev       libarchive
curl/curl.h   libcurl4-openssl-dev libcurl
openssl/evp.h libssl-dev           openssl
cjson/cJSON.h libcjson-dev         cjson
libelf.h      libelf-dev           elfutils
zstd.h        libzstd-dev          zstd
libdeflate.h  libdeflate-dev       libdeflate
isa-l.h       libisal-dev          isa-l
yaml.h        libyaml-dev          yaml'
for_testing='
cmocka.h      libcmocka-dev        cmocka
bzlib.h       libbz2-dev           bzip2
python3       python3              python
pytest        python3-pytest,python3-pytest-xdist pytest-xdist
pip3          python3-pip          pip
git           git                  git
mkfs.ext4     e2fsprogs            -
readelf       binutils             binutils
zstd          zstd                 zstd
openssl       openssl              openssl
zsh           zsh                  zsh
fish          fish                 fish
tcsh          tcsh                 tcsh
unsquashfs    squashfs-tools       squashfs-tools
groff         groff-base           groff
setfacl       acl                  -
dash          dash                 -
makeself      makeself             -'

find_missing() {
    apt_packages=
    conda_packages=
    while read -r name debian conda; do
        case $name in
        '') continue ;;
        *.h) ! echo "#include <$name>" | cc -I"$deps/include" -E - >/dev/null 2>&1 || continue ;;
        pytest) ! PATH=$deps/bin:$PATH pytest --help 2>/dev/null | grep -q numprocesses || continue ;;
        *) ! command -v "$name" >/dev/null || continue ;;
        esac
        apt_packages="$apt_packages $(echo "$debian" | tr , ' ')"
        [ "$conda" = - ] || conda_packages="$conda_packages $conda"
    done <<END
$for_building
$([ "$purpose" != test ] || echo "$for_testing")
END
}

install_with_apt() {
    [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null || return 1
    echo "Installing missing packages with apt:$apt_packages"
    apt-get update -qq || true
    # shellcheck disable=SC2086 # one word for each package
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        $apt_packages >/dev/null
}

find_conda() {
    command -v micromamba || command -v mamba || command -v conda
}

run_conda() {
    verb=create
    [ ! -d "$deps/conda-meta" ] || verb=install
    CONDA_PKGS_DIRS=$PWD/build/conda-packages "$tool" $verb --yes --quiet --prefix "$deps" \
        --override-channels --channel conda-forge "$@"
}

install_with_conda() {
    tool=$(find_conda) || return 0
    echo "Installing missing packages with ${tool##*/} into build/deps:$conda_packages"
    # shellcheck disable=SC2086 # one word for each package
    ! run_conda $conda_packages || return 0
    for package in $conda_packages; do
        run_conda "$package" || echo "$package could not be installed from conda-forge."
    done
}

# Not every conda-forge mirror has cJSON. Debian's needs only libc, and unpacks without root.
unpack_debian_cjson() {
    command -v apt-get >/dev/null || return 0
    echo "Unpacking Debian's cJSON into build/deps"
    mkdir -p build/debs "$deps/include" "$deps/lib"
    (cd build/debs && apt-get download -qq libcjson-dev libcjson1) || return 0
    for deb in build/debs/*.deb; do
        dpkg-deb --extract "$deb" build/debs/tree
    done
    cp -a build/debs/tree/usr/include/cjson "$deps/include"
    cp -a build/debs/tree/usr/lib/*/libcjson.so* "$deps/lib"
}

install_packages() {
    find_missing
    [ -n "$apt_packages" ] || return 0
    if ! install_with_apt && [ -n "$conda_packages" ]; then
        install_with_conda
        find_missing
        [ "$conda_packages" != " cjson" ] || unpack_debian_cjson
    fi
    find_missing
    if [ -n "$conda_packages" ]; then
        echo "Some build dependencies are missing and cannot be installed from here." >&2
        echo "  Debian or Ubuntu packages:$apt_packages" >&2
        echo "  conda-forge packages:$conda_packages" >&2
        exit 1
    fi
    [ -z "$apt_packages" ] || echo "Not installed, so their tests are skipped:$apt_packages"
}

# Debian has neither solver, and the host's own may be of any release.
install_solvers() {
    if [ "$(uv --version 2>/dev/null | cut -d' ' -f2)" != $uv ]; then
        echo "Installing uv $uv with pip into build/deps/uv"
        rm -rf "$deps/uv"
        PIP_ROOT_USER_ACTION=ignore pip3 install --quiet --disable-pip-version-check \
            --target "$deps/uv" uv==$uv
    fi
    [ "$(micromamba --version 2>/dev/null)" != $micromamba ] || return 0
    if ! tool=$(find_conda); then
        echo "The tests need micromamba $micromamba. Put it on PATH, or any conda that can install it." >&2
        exit 1
    fi
    echo "Installing micromamba $micromamba with ${tool##*/} into build/deps/micromamba"
    deps=$deps/micromamba
    run_conda micromamba=$micromamba
}

purpose=${1:-build}
install_packages
[ "$purpose" != test ] || install_solvers
