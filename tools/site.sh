#!/bin/sh
# Installs the real programs that `make test-site` and `make bench` drive.
# Usage: site.sh FOLDER PROGRAM... Each comes from conda-forge, into FOLDER/PROGRAM.
set -eu
folder=$1
shift

debian='time'
# Debian's Lmod conflicts with its Environment Modules, so that one is conda-forge's.
case " $* " in *' lmod '*)
    debian='squashfuse fuse3 skopeo umoci runc podman uidmap iproute2 environment-modules
        slurmctld slurmd slurm-client munge'
    ;;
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
    more=
    [ "$program" != conda-pack ] || more='zstandard python=3.11'
    # shellcheck disable=SC2086 # one word for each package
    [ -d "$folder/$program/conda-meta" ] ||
        micromamba create --yes --quiet --prefix "$folder/$program" \
            --override-channels --channel conda-forge "$program" $more
done
