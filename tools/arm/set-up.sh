#!/bin/sh
# Prepares the named folder for emulate.py, on an x86-64 Debian: installs the cross compiler and
# qemu as root, and unpacks Debian's arm64 libraries there without touching the host's own.
set -eu
mkdir -p "$1"
work=$(cd "$1" && pwd)

if ! command -v aarch64-linux-gnu-gcc >/dev/null || ! command -v qemu-aarch64-static >/dev/null; then
    packages='gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user-static'
    [ "$(id -u)" = 0 ] || { echo "Install these Debian packages first: $packages" >&2 && exit 1; }
    apt-get update -qq || true
    # shellcheck disable=SC2086 # one word for each package
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $packages >/dev/null
fi
[ ! -x "$work/usr/bin/cc" ] || exit 0

"$(dirname "$0")/../unpack-debs.sh" arm64 "$work/root" libc6-dev libstdc++6 libarchive-dev \
    libcurl4-openssl-dev libssl-dev libcjson-dev libelf-dev libyaml-dev libzstd-dev libdeflate-dev \
    libisal-dev libcmocka-dev libbz2-dev

# emulate.py lays this over /usr, where Arm programs then find their loader and libraries.
rm -rf "${work:?}/usr"
mkdir -p "$work/usr/bin" "$work/usr/lib/aarch64-linux-gnu"
cp -al "$work/root/usr/lib/aarch64-linux-gnu/." "$work/root/lib/aarch64-linux-gnu/." "$work/usr/lib/aarch64-linux-gnu"
cp -al "$work/root/usr/include" "$work/usr/include-arm64"
ln -s aarch64-linux-gnu/ld-linux-aarch64.so.1 "$work/usr/lib"
cat >"$work/usr/bin/cc" <<'END'
#!/bin/sh
exec /usr/bin/aarch64-linux-gnu-gcc -isystem /usr/include-arm64 -isystem /usr/include-arm64/aarch64-linux-gnu \
    -L/usr/lib/aarch64-linux-gnu "$@"
END
chmod 755 "$work/usr/bin/cc"
rm -rf "$work/root"
