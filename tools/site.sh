#!/bin/sh
# Installs what `make test-site` drives: apt's packages, and two from conda-forge into the folder
# that is named. Debian's Lmod conflicts with its Environment Modules.
set -eu
folder=$1

missing=
for package in squashfs-tools squashfuse fuse3 skopeo umoci runc podman uidmap iproute2 \
    environment-modules slurmctld slurmd slurm-client munge; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
        missing="$missing $package"
done
if [ -n "$missing" ]; then
    apt-get update -qq || true
    # shellcheck disable=SC2086 # one word for each package
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
fi
for package in apptainer lmod; do
    [ -d "$folder/$package/conda-meta" ] ||
        micromamba create --yes --quiet --prefix "$folder/$package" \
            --override-channels --channel conda-forge "$package"
done
