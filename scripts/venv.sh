# Shared by the scripts beside it, which set `checkout` first. PYTHON picks the interpreter.
. "$checkout/plugin/find-python.sh"

fail() {
    printf 'error: %s\nhint: %s\n' "$1" "$2" >&2
    exit 1
}

make_venv() {
    "$1/bin/python" -m pip --version >/dev/null 2>&1 && return
    find_python || fail "no Python 3.11 or newer was found" "install one, or set PYTHON to its path"
    "$python" -m venv --clear "$1" >/dev/null ||
        fail "$python could not make a virtual environment" "on Debian or Ubuntu: apt install python3-venv"
}
