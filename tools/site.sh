#!/bin/sh
# Installs the real programs that `make test-site`, `make test-mirrors` and `make bench` drive.
# Usage: site.sh FOLDER PROGRAM... Each goes into FOLDER/PROGRAM: devpi from PyPI, and the others
# from conda-forge.
set -eu
folder=$1
shift

debian='time fuse3 libfuse3-dev'
# Debian's Lmod conflicts with its Environment Modules, so that one is conda-forge's.
case " $* " in *' lmod '*)
    debian='squashfuse fuse3 skopeo umoci runc podman uidmap iproute2 environment-modules
        slurmctld slurmd slurm-client munge mpich libpmix-dev'
    ;;
*' devpi '*) debian='nginx-light tinyproxy-bin python3-venv' ;;
esac
missing=
for package in $debian; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
        missing="$missing $package"
done
if [ -n "$missing" ]; then
    apt-get update -qq || true
    # shellcheck disable=SC2086 # one word for each package
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
fi

for program in "$@"; do
    if [ "$program" = devpi ]; then
        [ ! -x "$folder/devpi/bin/devpi" ] || continue
        python3 -m venv "$folder/devpi"
        "$folder/devpi/bin/pip" install --quiet devpi-server devpi-client
        continue
    fi
    more=
    [ "$program" != conda-pack ] || more='zstandard python=3.11'
    # shellcheck disable=SC2086 # one word for each package
    [ -d "$folder/$program/conda-meta" ] ||
        micromamba create --yes --quiet --prefix "$folder/$program" \
            --override-channels --channel conda-forge "$program" $more
done
