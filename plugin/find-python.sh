# Finds a Python that is new enough. The plugin and the repository's scripts source this file.

# Sets `python` to an interpreter of version 3.11 or newer, or fails. The variable PYTHON is tried first.
find_python() {
    for python in ${PYTHON:+"$PYTHON"} python3; do
        is_recent_python && return
    done
    # The first `python3` is often the system's old one, with a newer one behind it or under a longer name.
    unsearched=$PATH:
    while [ -n "$unsearched" ]; do
        searched=${unsearched%%:*}
        unsearched=${unsearched#*:}
        case $searched in
        /*) ;;
        *) continue ;; # A relative folder could be a project's.
        esac
        for python in "$searched"/python3 "$searched"/python3.*[0-9] "$searched"/python3.*[0-9]t "$searched"/python; do
            [ -x "$python" ] && is_recent_python && return
        done
    done
    return 1
}

is_recent_python() {
    "$python" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' </dev/null >/dev/null 2>&1
}
