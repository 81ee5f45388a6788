#!/bin/sh
# Usage: unpack-debs.sh ARCHITECTURE FOLDER PACKAGE...
# Unpacks Debian packages and all that they depend on into a folder. It needs no root.
set -eu
architecture=$1
mkdir -p "$2"
folder=$(cd "$2" && pwd)
shift 2
state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
mkdir -p "$state/lists/partial" "$state/archives/partial"
: >"$state/status"

apt() {
    apt-get -qq -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture" \
        -o "Dir::State::Lists=$state/lists" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state" \
        -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=true "$@"
}

apt update
apt install --yes --download-only --no-install-recommends "$@" >/dev/null
for deb in "$state"/archives/*.deb; do
    dpkg-deb --extract "$deb" "$folder"
done
