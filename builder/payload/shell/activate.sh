# shellcheck shell=sh
# Source this file in bash, zsh, dash or ksh to use the bundle. `deactivate` undoes it.

_tfbundle_script=
if [ -n "${BASH_VERSION-}" ]; then
    # shellcheck disable=SC3028 # only bash gets here
    _tfbundle_script=${BASH_SOURCE-}
elif [ -n "${ZSH_VERSION-}" ]; then
    # $0 depends on an option, and the prompt escape garbles what the locale cannot print.
    _tfbundle_script=$0
    case $0 in *activate) ;; *) eval '_tfbundle_script=${(%):-%x}' ;; esac
else
    # Other shells do not tell a sourced script its path, but they hold the file open.
    read -r _tfbundle_pid _tfbundle_open </proc/self/stat
    for _tfbundle_open in $(set +f && echo /proc/"$_tfbundle_pid"/fd/*); do
        _tfbundle_open=$(command -p readlink "$_tfbundle_open") || continue
        case $_tfbundle_open in */bin/activate) _tfbundle_script=$_tfbundle_open ;; esac
    done
    unset _tfbundle_pid _tfbundle_open
fi
if [ -L "$_tfbundle_script" ]; then
    _tfbundle_script=$(command -p readlink -f -- "$_tfbundle_script")
fi
case $_tfbundle_script in */*) ;; *) _tfbundle_script=./$_tfbundle_script ;; esac

if [ ! -x "${_tfbundle_script%/*}/tfbundle-run" ]; then
    # shellcheck disable=SC2016 # the user is to type this
    echo 'activate: cannot find the bundle; use: eval "$(BUNDLE/bin/tfbundle-run --print-env sh)"' >&2
    unset _tfbundle_script
    return 1
fi
# A shell's default PATH is not exported.
_tfbundle_script=$(PATH=${PATH-} "${_tfbundle_script%/*}/tfbundle-run" --print-env sh || {
    [ $? != 126 ] || echo "activate: the bundle may be for another processor; 'tfbundle check BUNDLE' tells" >&2
    echo false
})
eval "unset _tfbundle_script; $_tfbundle_script"
