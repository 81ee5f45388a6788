# Source this file in tcsh to use the bundle. `deactivate` undoes it.

# tcsh does not tell a sourced script its path, but it holds the file open.
set _tfbundle_script = ""
foreach _tfbundle_fd (`/bin/ls /proc/$$/fd`)
    # The list may hold the pipe that it came through. Reading that, now closed, would end tcsh -e.
    if (! -l /proc/$$/fd/$_tfbundle_fd) continue
    set _tfbundle_open = "`/bin/readlink /proc/$$/fd/$_tfbundle_fd`"
    if ($_tfbundle_open:q =~ */bin/activate.csh) set _tfbundle_script = $_tfbundle_open:q
end
unset _tfbundle_open _tfbundle_fd
if ($_tfbundle_script:q == "") then
    /bin/sh -c 'echo "activate.csh: cannot find the bundle; see tfbundle-run --help" >&2'
    set _tfbundle_script = 1
else
    $_tfbundle_script:h:q/tfbundle-run --print-env tcsh | source /dev/stdin
    # That pipe hides a failure, so the status is asked for again.
    $_tfbundle_script:h:q/tfbundle-run --print-env tcsh >& /dev/null
    set _tfbundle_script = $status
endif
eval "unset _tfbundle_script; /bin/sh -c 'exit $_tfbundle_script'"
