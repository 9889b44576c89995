# Sourced by the scripts beside it: where they keep what they install, and how they know that it is current.

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/customtools-mcp-ci
export PATH=$cache/bin:$PATH:$cache/uv/bin
export WINEPREFIX=$cache/wine-prefix
mkdir -p "$cache/stamps"

# once STEP [FILE…]: run the function STEP, unless it has succeeded since it or a FILE last changed.
once() (
    step=$1 stamp=$cache/stamps/$1
    shift
    exec 9>"$stamp.lock"
    flock 9
    fingerprint=$(declare -f "$step" | cat - "$@" | sha256sum)
    if [[ ! -f $stamp || $(<"$stamp") != "$fingerprint" ]]; then
        "$step" </dev/null >&2 9>&-
        echo "$fingerprint" >"$stamp"
    fi
)
