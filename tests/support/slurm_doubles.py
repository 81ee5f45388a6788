"""Scripts that answer as Slurm's commands do. tests/cluster has the real ones."""

import os

# It logs its words, refuses the partition "owners" as a site with
# EnforcePartLimits=ALL does, and runs its command once.
SRUN = """
echo "$*" >>"${0%/*}/srun.log"
while :; do
    case $1 in
    --partition=*owners*)
        echo "srun: error: Unable to allocate resources: Access/permission denied" >&2
        exit 1 ;;
    --test-only) exit 0 ;;
    -*) shift ;;
    *) exec "$@" ;;
    esac
done
"""


def install(folder, sinfo="", scontrol=""):
    """`sinfo` and `scontrol` are what those print. Returns a PATH that leads to the doubles."""
    folder.mkdir(exist_ok=True)
    (folder / "sinfo.txt").write_text(sinfo)
    (folder / "scontrol.txt").write_text(scontrol)
    for name, text in {
        "sinfo": 'cat "$0.txt"',
        "scontrol": 'if [ "$2" = hostlistsorted ]; then echo "$3"; else cat "$0.txt"; fi',
        "srun": SRUN,
        "scancel": ":",
    }.items():
        (folder / name).write_text(f"#!/bin/sh\n{text}\n")
        os.chmod(folder / name, 0o755)
    return f"{folder}:/usr/bin:/bin"
