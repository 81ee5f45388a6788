# shellcheck shell=sh disable=SC2034
# The host's variables come into the container, unless they are set here. Python ignores empty ones.
# PYTHONPATH comes in, because the launcher keeps the user's own folders and names what it drops.
export PYTHONHOME='' PYTHONSTARTUP='' PYTHONUSERBASE='' VIRTUAL_ENV=''
export PATH="${PATH:-/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin}"

# Once pip has installed something in the overlay, that is the Python to run.
tfbundle_root=/tfbundle
for tfbundle_package in /tfbundle-overlay/lib/*/site-packages/*-info; do
    [ ! -e "$tfbundle_package" ] || tfbundle_root=/tfbundle-overlay
done
