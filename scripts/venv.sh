# Shared by the scripts beside it. PYTHON picks the interpreter.

fail() {
    printf 'error: %s\nhint: %s\n' "$1" "$2" >&2
    exit 1
}

make_venv() {
    "$1/bin/python" -m pip --version >/dev/null 2>&1 && return
    for python in ${PYTHON:+"$PYTHON"} python3 python3.13 python3.12 python3.11; do
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            "$python" -m venv --clear "$1" >/dev/null ||
                fail "$python could not make a virtual environment" "on Debian or Ubuntu: apt install python3-venv"
            return
        fi
    done
    fail "no Python 3.11 or newer was found" "install one, or set PYTHON to its path"
}
